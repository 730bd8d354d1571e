/* Batches that a model accepts, for measuring it. */
#pragma once

#include "cli.h"

/* Enough batches that no cache holds their rows. A bag has @bag_length uniform ids, or as many as
 * its feature takes. Returns: (nullable) (element-type RwKeyedJaggedTensor) */
GPtrArray *make_random_batches (const RwModelDescription *model, gsize batch_size, gsize bag_length,
                                GError **error);
