/* What forward reads from a KeyedJaggedTensor. Neither function allocates unless it fails. Both
 * check the borrowed arrays again, so a caller who has changed them since rw_kjt_new() gets an
 * error and not a stray access. */
#pragma once

#include <recwire/rw-kjt.h>

/* Writes the stride + 1 rising places of the bags of @key in rw_kjt_get_values(). */
gboolean rw_kjt_write_key_offsets (const RwKeyedJaggedTensor *self, gsize key, gint64 *offsets,
                                   GError **error);

/* Gives row @inverse_key of the inverse indices, each of which is a bag of @key. */
gboolean rw_kjt_get_picks (const RwKeyedJaggedTensor *self, gsize inverse_key, gsize key,
                           gconstpointer *picks, gboolean *are_64_bit, GError **error);
