/* A few threads that help the caller through numbered pieces of work.
 *
 * Plain pthreads, because libgomp hangs after fork() and ThreadSanitizer misreads both it and
 * GMutex. In a forked child the caller does all the work itself. */
#pragma once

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
