/* Whole lists of numbers, which is where the bytes of a large message are. */
#pragma once

#include "runtime/wire/rw-thrift-format.h"

/* The most integers that one call converts to or from varints. */
#define RW_VARINT_RUN 256

/* With fewer integers than this, converting them one by one is faster. */
#define RW_SHORTEST_VARINT_RUN 64

/* rw_copy_number() for @count numbers. */
void rw_copy_numbers (gboolean compact, guint8 *to, const guint8 *from, gsize count, gsize size);

/* Writes a run of integers of @size bytes as zigzag varints. Each needs RW_VARINT_MAX_SIZE bytes
 * of room. */
guint8 *rw_put_varints (guint8 *cursor, const guint8 *items, gsize count, gsize size);

/* Reads some of the next @count zigzag varints into integers of @size bytes, and gives how many.
 * It reads none near @end or near anything unusual, which it leaves to a reader that can explain.
 */
gsize rw_take_varints (const guint8 **cursor, const guint8 *end, guint8 *items, gsize count,
                       gsize size);
