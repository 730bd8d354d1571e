/* Random models and batches, over the features f0, f1, ... */
#pragma once

#include "tests/runtime/models.h"

#define RANDOM_ROWS 23      /* in every table */
#define RANDOM_POSITIONS 40 /* in every vector of position weights */

/* Its id maps are those of new_counting_source(). */
const char *export_with_random_weights (const char *json);

/* Exports a PEA, or an EBC and a regroup, with random weights. @dim is 0 for random ones. */
const char *export_random_pooled_model (int n_features, int dim);

/* Exports one of those, or modules with sequences, raw ids, padding and max pooling. */
const char *export_random_model (int n_features, int dim);

typedef struct
{
  int n_features, batch_size;
  int longest;       /* bag */
  int bad_id_one_in; /* 0 for none */
} BatchSpec;

/* Its keys are shuffled, and it may have more of them, inverse indices, and either integer type. */
RwKeyedJaggedTensor *new_random_batch (BatchSpec spec);

static inline int
random_int (int least, int most)
{
  return g_rand_int_range (rw_test_rand (), least, most + 1);
}

static inline gboolean
one_in (int n)
{
  return random_int (1, n) == 1;
}

/* One of the listed ints. */
#define PICK(...) \
  ((const int[]){ __VA_ARGS__ }[random_int (0, (int) G_N_ELEMENTS (((int[]){ __VA_ARGS__ })) - 1)])
