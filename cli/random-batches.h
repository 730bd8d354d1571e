/* Batches that a model accepts, for measuring it. */
#pragma once

#include "cli.h"

/* Many batches, so that a call seldom finds its rows in a cache. A bag has @bag_length uniform ids,
 * or as many as its feature takes. Returns: (nullable) (element-type RwKeyedJaggedTensor) */
GPtrArray *make_random_batches (const RwModelDescription *model, gsize batch_size, gsize bag_length,
                                GError **error);
