/* A few threads that help the caller through numbered pieces of work.
 *
 * Plain pthreads, because libgomp hangs after fork() and ThreadSanitizer misreads both it and
 * GMutex. In a forked child the caller does all the work itself. */
#pragma once

#include "kernels/rw-pool.h"

#include <glib.h>

typedef struct _RwThreadPool RwThreadPool;

typedef void (*RwPieceFunc) (gsize piece, gpointer user_data);

/* @n_threads counts the caller's. */
RwThreadPool *rw_thread_pool_new (guint n_threads, GError **error);
void rw_thread_pool_free (RwThreadPool *self);

guint rw_thread_pool_get_n_threads (const RwThreadPool *self);

/* Calls @func once for each piece, and returns when all are done. It allocates nothing, and never
 * waits for a thread to wake: the caller takes whatever pieces the others have not. */
void rw_thread_pool_run (RwThreadPool *self, gsize n_pieces, RwPieceFunc func, gpointer user_data);

/* A job is cut into pieces of equal cost. Cost follows ids, not tables: one feature may have a
 * hundred ids a bag while the rest have one. */

/* More pieces than threads let a thread that starts late, or runs slowly, take fewer. */
#define RW_PIECES_PER_THREAD 8

/* How many pieces, from 1, are worth making of work that moves @n_bytes. */
gsize rw_work_count_pieces (double n_bytes, guint n_threads);

/* Fills @starts, which has room for RW_PIECES_PER_THREAD * @n_threads + 1 places, with the start
 * of each piece and then the job's end. Returns: the number of pieces. */
gsize rw_work_split (const RwPoolJob *job, guint n_threads, RwPoolPlace *starts);
