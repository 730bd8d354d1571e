/* Making a KeyedJaggedTensor, reading it, and what it does with arrays that do not fit. */
#include "runtime/tensor/rw-kjt-private.h"
#include "tests/tensor/rw-tensor-test.h"

#include <pthread.h>

#define TWO_KEYS .keys = NAMES ("a", "b"), .n_keys = 2
#define FOUR_VALUES TWO_KEYS, .values = INT64S (5, 6, 7, 8)

/* Key a has the bags [5, 6] and [], and key b has [7, 8] alone. */
#define UNEQUAL_STRIDES FOUR_VALUES, .lengths = INT32S (2, 0, 2), .stride_per_key = SIZES (2, 1)
#define INVERSE(names, ...)                     \
  .inverse_keys = (names), .n_inverse_keys = 2, \
  .inverse_indices = RW_TENSOR (((gint64[]){ __VA_ARGS__ }), 2, 3)

static void
bags_are_key_major (void)
{
  GError *error = NULL;
  g_autoptr (RwKeyedJaggedTensor) kjt
      = NEW_KJT (&error, FOUR_VALUES, .lengths = INT32S (2, 0, 1, 1));
  REQUIRE_OK (kjt, error);
  CHECK_KJT_TEXT (kjt, "{'keys': ['a', 'b'], 'lengths': [2, 0, 1, 1], 'offsets': [0, 2, 2, 3, 4],"
                       " 'values': [5, 6, 7, 8]}");

  gsize key, batch_size;
  gint64 offsets[3];
  CHECK (rw_kjt_find_key (kjt, "b", &key) && key == 1 && !rw_kjt_find_key (kjt, "c", &key));
  CHECK (rw_kjt_get_batch_size (kjt, &batch_size, NULL) && batch_size == 2);
  REQUIRE_OK (rw_kjt_write_key_offsets (kjt, 1, offsets, &error), error);
  CHECK (offsets[0] == 2 && offsets[1] == 3 && offsets[2] == 4);
}

static void
arrays_are_borrowed_and_names_copied (void)
{
  GError *error = NULL;
  char name[] = "a";
  const DLTensor *values = INT32S (5, 6), *lengths = INT64S (2), *offsets = INT32S (0, 2);
  const float weights[] = { 1, 2 };
  g_autoptr (RwKeyedJaggedTensor) kjt
      = NEW_KJT (&error, .keys = NAMES (name), .n_keys = 1, .values = values, .lengths = lengths,
                 .offsets = offsets, .weights = RW_TENSOR (weights, 2));
  REQUIRE_OK (kjt, error);

  name[0] = 'z';
  CHECK_STR (rw_kjt_get_key (kjt, 0), "a");
  CHECK (rw_kjt_get_values (kjt)->data == values->data);
  CHECK (rw_kjt_get_lengths (kjt, NULL)->data == lengths->data);
  CHECK (rw_kjt_get_offsets (kjt, NULL)->data == offsets->data);
  CHECK (rw_kjt_get_weights (kjt)->data == weights);
}

static void
batches_may_be_empty (void)
{
  GError *error = NULL;
  const DLTensor *none = RW_TENSOR_OF (RW_DTYPE_INT64, NULL, 0);
  g_autoptr (RwKeyedJaggedTensor) no_keys = NEW_KJT (&error, .values = none, .offsets = none);
  REQUIRE_OK (no_keys, error);
  g_autoptr (RwKeyedJaggedTensor) no_samples
      = NEW_KJT (&error, TWO_KEYS, .values = none, .lengths = none);
  REQUIRE_OK (no_samples, error);

  gsize batch_size = 1;
  CHECK (rw_kjt_get_batch_size (no_keys, &batch_size, NULL) && batch_size == 0);
  CHECK_KJT_TEXT (no_keys, "{'keys': [], 'lengths': [], 'offsets': [], 'values': []}");
  CHECK_KJT_TEXT (no_samples, "{'keys': ['a', 'b'], 'lengths': [], 'offsets': [0], 'values': []}");
}

static void
inverse_indices_set_the_batch_size (void)
{
  GError *error = NULL;
  gsize batch_size;
  g_autoptr (RwKeyedJaggedTensor) without = NEW_KJT (&error, UNEQUAL_STRIDES);
  REQUIRE_OK (without, error);
  CHECK (!rw_kjt_get_batch_size (without, &batch_size, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "'a' and 'b'", "strides 2 and 1", "inverse indices");

  g_autoptr (RwKeyedJaggedTensor) with
      = NEW_KJT (&error, UNEQUAL_STRIDES, INVERSE (NAMES ("b", "a"), 0, 0, 0, 0, 1, 0));
  REQUIRE_OK (with, error);
  CHECK (rw_kjt_get_batch_size (with, &batch_size, NULL) && batch_size == 3);
}

static void
rows_that_are_never_read_may_hold_anything (void)
{
  GError *error = NULL;
  g_autoptr (RwKeyedJaggedTensor) extra
      = NEW_KJT (&error, UNEQUAL_STRIDES, INVERSE (NAMES ("z", "a"), 9, 9, 9, 0, 1, 0));
  CHECK (extra != NULL);
  g_autoptr (RwKeyedJaggedTensor) shadowed
      = NEW_KJT (&error, UNEQUAL_STRIDES, INVERSE (NAMES ("b", "b"), 9, 9, 9, 0, 0, 0));
  CHECK (shadowed != NULL);
}

static void
bad_lengths_are_named (void)
{
  GError *error = NULL;
  CHECK (!NEW_KJT (&error, FOUR_VALUES));
  CHECK_ERROR (error, RW_ERROR_INVALID, "lengths or offsets");
  CHECK (!NEW_KJT (&error, FOUR_VALUES, .lengths = INT32S (2, 0, 1, 2)));
  CHECK_ERROR (error, RW_ERROR_INVALID, "add up to 5", "4 values");
  CHECK (!NEW_KJT (&error, FOUR_VALUES, .lengths = INT32S (2, 0, 3, -1)));
  CHECK_ERROR (error, RW_ERROR_INVALID, "key 'b', bag 1", "-1 is negative");
  CHECK (!NEW_KJT (&error, FOUR_VALUES, .lengths = INT32S (2, 1, 1)));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "3 bags", "2 keys");
  CHECK (!NEW_KJT (&error, .values = INT64S (5), .lengths = INT32S (1)));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "1 bags", "0 keys");

  /* Each of these sums wraps to the right total. */
  CHECK (!NEW_KJT (&error, FOUR_VALUES, .lengths = INT32S (G_MAXINT32, G_MAXINT32, 2, 4)));
  CHECK_ERROR (error, RW_ERROR_INVALID, "add up to 4294967300");
  CHECK (!NEW_KJT (&error, FOUR_VALUES, .lengths = INT64S (G_MAXINT64, G_MAXINT64, 2, 4)));
  CHECK_ERROR (error, RW_ERROR_INVALID, "key 'a', bag 1", "overflow");
  CHECK (!NEW_KJT (&error, FOUR_VALUES, .lengths = INT64S (G_MAXINT64, 0, G_MAXINT64, 6)));
  CHECK_ERROR (error, RW_ERROR_INVALID, "key 'b', bag 0", "overflow");
}

static void
bad_offsets_are_named (void)
{
  GError *error = NULL;
  CHECK (!NEW_KJT (&error, FOUR_VALUES, .offsets = INT32S (1, 2, 4)));
  CHECK_ERROR (error, RW_ERROR_INVALID, "start at 1");
  CHECK (!NEW_KJT (&error, FOUR_VALUES, .offsets = INT32S (0, 2, 3)));
  CHECK_ERROR (error, RW_ERROR_INVALID, "end at 3", "4 values");
  CHECK (!NEW_KJT (&error, FOUR_VALUES, .offsets = INT32S (0, 2, 3, 1, 4)));
  CHECK_ERROR (error, RW_ERROR_INVALID, "key 'b', bag 0", "fall from 3 to 1");
  CHECK (!NEW_KJT (&error, FOUR_VALUES, .offsets = INT64S (0, G_MAXINT64, G_MININT64, -2, 4)));
  CHECK_ERROR (error, RW_ERROR_INVALID, "key 'a', bag 1", "fall");
  CHECK (!NEW_KJT (&error, FOUR_VALUES, .offsets = RW_TENSOR_OF (RW_DTYPE_INT32, NULL, 0)));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "0 offsets", "need 1");
  CHECK (!NEW_KJT (&error, FOUR_VALUES, .lengths = INT32S (2, 2), .offsets = INT32S (0, 4)));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "2 offsets", "2 bags need 3");
  CHECK (!NEW_KJT (&error, FOUR_VALUES, .lengths = INT32S (2, 2), .offsets = INT64S (0, 1, 4)));
  CHECK_ERROR (error, RW_ERROR_INVALID, "key 'a', bag 0", "length is 2", "from 0 to 1");
}

static void
bad_strides_and_inverse_indices_are_named (void)
{
  GError *error = NULL;
  const DLTensor *lengths = INT32S (2, 0, 2);
  CHECK (!NEW_KJT (&error, FOUR_VALUES, .lengths = lengths, .stride_per_key = SIZES (1, 1)));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "add up to 2", "3 bags");
  CHECK (!NEW_KJT (&error, FOUR_VALUES, .lengths = lengths, .stride_per_key = SIZES (2, 2)));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "key 'b'", "stride of 2", "1 of the 3 bags");
  CHECK (
      !NEW_KJT (&error, FOUR_VALUES, .lengths = lengths, .stride_per_key = SIZES (G_MAXSIZE, 4)));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "key 'a'");
  CHECK (!NEW_KJT (&error, FOUR_VALUES, .lengths = INT32S (-1, 5), .stride_per_key = SIZES (0, 2)));
  CHECK_ERROR (error, RW_ERROR_INVALID, "key 'b', bag 0");

  CHECK (!NEW_KJT (&error, UNEQUAL_STRIDES, INVERSE (NAMES ("a", "b"), 0, 1, 0, 0, 0, 1)));
  CHECK_ERROR (error, RW_ERROR_INVALID, "key 'b', sample 2", "index is 1", "stride is 1");
  CHECK (!NEW_KJT (&error, UNEQUAL_STRIDES, INVERSE (NAMES ("b", "a"), 0, 1, 0, 0, 0, 0)));
  CHECK_ERROR (error, RW_ERROR_INVALID, "key 'b', sample 1");
  CHECK (!NEW_KJT (&error, UNEQUAL_STRIDES, INVERSE (NAMES ("a", "b"), 0, -1, 0, 0, 0, 0)));
  CHECK_ERROR (error, RW_ERROR_INVALID, "key 'a', sample 1", "index is -1");
  CHECK (!NEW_KJT (&error, UNEQUAL_STRIDES, .inverse_keys = NAMES ("a"), .n_inverse_keys = 1));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "0 rows for 1 keys");
}

static void
bad_tensors_are_named (void)
{
  GError *error = NULL;
  const float floats[4] = { 0 };
  DLTensor *lengths = INT32S (2, 2), *indices = RW_TENSOR (((gint32[4]){ 0 }), 2, 1);
  CHECK (!NEW_KJT (&error, TWO_KEYS, .lengths = lengths));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "values must be given");
  CHECK (!NEW_KJT (&error, TWO_KEYS, .lengths = lengths, .values = RW_TENSOR (floats, 4)));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "values must be int32 or int64, not fp32");
  CHECK (!NEW_KJT (&error, FOUR_VALUES, .lengths = lengths, .weights = INT32S (1, 1, 1, 1)));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "weights must be fp32, not int32");
  CHECK (!NEW_KJT (&error, FOUR_VALUES, .lengths = lengths, .weights = RW_TENSOR (floats, 3)));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "3 weights for 4 values");
  CHECK (!NEW_KJT (&error, FOUR_VALUES, .offsets = indices));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "offsets must be 1-D");

  indices->strides = (int64_t[]){ 2, 1 };
  CHECK (!NEW_KJT (&error, FOUR_VALUES, .lengths = lengths, .inverse_indices = indices));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "inverse indices", "row stride of 2");
  lengths->strides = (int64_t[]){ 2 };
  CHECK (!NEW_KJT (&error, FOUR_VALUES, .lengths = lengths));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "lengths must be contiguous");
  lengths->device.device_type = kDLCUDA;
  CHECK (!NEW_KJT (&error, FOUR_VALUES, .lengths = lengths));
  CHECK_ERROR (error, RW_ERROR_DEVICE, "lengths", "cuda:0");
}

/* One key with @n bags of one id each, and inverse indices, over arrays that a test may change. */
typedef struct
{
  gint64 values[40], lengths[40], offsets[41], inverse_indices[40];
  gsize n;
} Ones;

static RwKeyedJaggedTensor *
ones_to_kjt (const Ones *self, gboolean use_offsets, GError **error)
{
  return NEW_KJT (error, .keys = NAMES ("a"), .n_keys = 1,
                  .values = RW_TENSOR (self->values, self->n),
                  .lengths = use_offsets ? NULL : RW_TENSOR (self->lengths, self->n),
                  .offsets = use_offsets ? RW_TENSOR (self->offsets, self->n + 1) : NULL,
                  .inverse_keys = NAMES ("a"), .n_inverse_keys = 1,
                  .inverse_indices = RW_TENSOR (self->inverse_indices, 1, self->n));
}

static void
check_change_is_caught (Ones *ones, gint64 *element, gint64 value, gboolean use_offsets)
{
  GError *error = NULL;
  g_autoptr (RwKeyedJaggedTensor) kjt = ones_to_kjt (ones, use_offsets, &error);
  REQUIRE_OK (kjt, error);
  gint64 original = *element;
  *element = value;

  gint64 offsets[41];
  CHECK (!rw_kjt_write_key_offsets (kjt, 0, offsets, &error)
         || !rw_kjt_check_inverse_row (kjt, 0, 0, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "key 'a'");
  CHECK (!ones_to_kjt (ones, use_offsets, NULL));
  *element = original;
}

/* Every place in runs of every length, since vectorised loops treat their ends apart. */
static void
a_bad_number_is_caught_anywhere_before_or_after (void)
{
  Ones ones = { 0 };
  for (ones.n = 1; ones.n <= G_N_ELEMENTS (ones.values); ones.n++)
    {
      ones.lengths[ones.n - 1] = 1;
      ones.offsets[ones.n] = (gint64) ones.n;
      const gint64 bad[] = { -1, (gint64) ones.n + 2, G_MAXINT64, G_MININT64 };
      for (gsize i = 0; i < ones.n; i++)
        for (gsize j = 0; j < G_N_ELEMENTS (bad); j++)
          {
            check_change_is_caught (&ones, &ones.lengths[i], bad[j], FALSE);
            check_change_is_caught (&ones, &ones.offsets[i + j % 2], bad[j], TRUE);
            check_change_is_caught (&ones, &ones.inverse_indices[i],
                                    j == 1 ? (gint64) ones.n : bad[j], TRUE);
          }
    }
}

static void
changes_that_keep_the_total_are_caught (void)
{
  GError *error = NULL;
  gint64 lengths[] = { 2, 1, 1 };
  g_autoptr (RwKeyedJaggedTensor) kjt
      = NEW_KJT (&error, .keys = NAMES ("a"), .n_keys = 1, .values = INT64S (5, 6, 7, 8),
                 .lengths = RW_TENSOR (lengths, 3));
  REQUIRE_OK (kjt, error);

  lengths[0] = 4, lengths[1] = -1;
  CHECK (!rw_kjt_get_offsets (kjt, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "lengths of key 'a' have changed");
  lengths[0] = G_MAXINT64, lengths[1] = G_MAXINT64, lengths[2] = 6;
  CHECK (!rw_kjt_permute (kjt, SIZES (0), 1, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "lengths of key 'a' have changed");
}

static void
count_release (gpointer counter)
{
  ++*(int *) counter;
}

static void
the_owner_is_released_once_and_last (void)
{
  int n_releases = 0;
  CHECK (!NEW_KJT (NULL, FOUR_VALUES, .owner = &n_releases, .release = count_release));
  CHECK_INT (n_releases, 1);

  RwKeyedJaggedTensor *kjt
      = NEW_KJT (NULL, UNEQUAL_STRIDES, .owner = &n_releases, .release = count_release);
  REQUIRE (kjt != NULL);

  /* Deep enough to overflow the stack, if each view held the one before it. */
  for (int i = 0; i < 300000; i++)
    {
      RwKeyedJaggedTensor *view = rw_kjt_view_key (kjt, "b", NULL);
      rw_kjt_unref (kjt);
      kjt = view;
    }
  CHECK_INT (n_releases, 1);
  CHECK_INT (get_element (rw_kjt_get_values (kjt), 1), 8);
  rw_kjt_unref (kjt);
  CHECK_INT (n_releases, 2);
}

static void *
get_offsets_and_unref (void *kjt)
{
  const DLTensor *offsets = rw_kjt_get_offsets (kjt, NULL);
  rw_kjt_unref (kjt);
  return (void *) offsets;
}

static void
threads_get_the_same_derived_offsets (void)
{
  for (int trial = 0; trial < 50; trial++)
    {
      g_autoptr (RwKeyedJaggedTensor) kjt = NEW_KJT (NULL, UNEQUAL_STRIDES);
      pthread_t threads[4];
      for (gsize i = 0; i < G_N_ELEMENTS (threads); i++)
        REQUIRE (pthread_create (&threads[i], NULL, get_offsets_and_unref, rw_kjt_ref (kjt)) == 0);
      for (gsize i = 0; i < G_N_ELEMENTS (threads); i++)
        {
          void *offsets;
          pthread_join (threads[i], &offsets);
          CHECK (offsets != NULL && offsets == rw_kjt_get_offsets (kjt, NULL));
        }
    }
}

RW_TEST_MAIN (RW_TEST (bags_are_key_major), RW_TEST (arrays_are_borrowed_and_names_copied),
              RW_TEST (batches_may_be_empty), RW_TEST (inverse_indices_set_the_batch_size),
              RW_TEST (rows_that_are_never_read_may_hold_anything), RW_TEST (bad_lengths_are_named),
              RW_TEST (bad_offsets_are_named), RW_TEST (bad_strides_and_inverse_indices_are_named),
              RW_TEST (bad_tensors_are_named),
              RW_TEST (a_bad_number_is_caught_anywhere_before_or_after),
              RW_TEST (changes_that_keep_the_total_are_caught),
              RW_TEST (the_owner_is_released_once_and_last),
              RW_TEST (threads_get_the_same_derived_offsets))
