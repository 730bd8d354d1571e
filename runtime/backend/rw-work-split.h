/* Cutting a job into pieces of equal cost. Cost follows ids, not tables: one feature may have a
 * hundred ids a bag while the rest have one. */
#pragma once

#include "kernels/rw-pool.h"

#include <glib.h>

/* More pieces than threads let a thread that starts late, or runs slowly, take fewer. */
#define RW_PIECES_PER_THREAD 8

/* How many pieces, from 1, are worth making of work that moves @n_bytes. */
gsize rw_work_count_pieces (double n_bytes, guint n_threads);

/* Fills @starts, which has room for RW_PIECES_PER_THREAD * @n_threads + 1 places, with the start
 * of each piece and then the job's end. Returns: the number of pieces. */
gsize rw_work_split (const RwPoolJob *job, guint n_threads, RwPoolPlace *starts);
