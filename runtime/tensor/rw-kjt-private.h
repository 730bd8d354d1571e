/* What forward reads from a KeyedJaggedTensor. No function allocates unless it fails. */
#pragma once

#include <recwire/rw-kjt.h>

/* The GPU that holds its arrays, or RW_HOST. */
int rw_kjt_get_gpu (const RwKeyedJaggedTensor *self);

/* The place of the first bag of @key among all the bags. @key may be the number of keys. */
gsize rw_kjt_get_first_bag (const RwKeyedJaggedTensor *self, gsize key);

/* The offsets that it was given, or else the lengths. */
const DLTensor *rw_kjt_get_boundaries (const RwKeyedJaggedTensor *self, gboolean *are_offsets);

/* These two need the arrays on the host. Both check them again, so a caller who has changed them
 * since rw_kjt_new() gets an error and not a stray access. */

/* Writes the stride + 1 rising places of the bags of @key in rw_kjt_get_values(). */
gboolean rw_kjt_write_key_offsets (const RwKeyedJaggedTensor *self, gsize key, gint64 *offsets,
                                   GError **error);

/* Gives row @inverse_key of the inverse indices, each of which is a bag of @key. */
gboolean rw_kjt_get_picks (const RwKeyedJaggedTensor *self, gsize inverse_key, gsize key,
                           gconstpointer *picks, gboolean *are_64_bit, GError **error);
