/* The pooled permutations and regroup. */
#include "tests/tensor/rw-tensor-test.h"

#define N_TRIALS 400
#define MAX_BLOCKS 6

static const float counting[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9 };

static gboolean
floats_equal (const float *actual, const float *expected, gsize length)
{
  for (gsize i = 0; i < length; i++)
    if (actual[i] != expected[i])
      return FALSE;
  return TRUE;
}

static void
blocks_may_repeat_or_be_left_out (void)
{
  GError *error = NULL;
  const DLTensor *input = RW_TENSOR (counting, 1, 10), *offsets = INT64S (0, 2, 5, 6, 10);
  float output[14];
  REQUIRE_OK (rw_permute_duplicate_pooled_embs (input, offsets, INT64S (3, 0, 2, 1, 3),
                                                RW_TENSOR (output, 1, 14), &error),
              error);
  CHECK (floats_equal (output, (float[]){ 6, 7, 8, 9, 0, 1, 5, 2, 3, 4, 6, 7, 8, 9 }, 14));

  REQUIRE_OK (
      rw_permute_pooled_embs (input, offsets, INT32S (2, 0), RW_TENSOR (output, 1, 3), &error),
      error);
  CHECK (floats_equal (output, (float[]){ 5, 0, 1, 9 }, 4));
}

static DLDataType
random_dtype (void)
{
  return (DLDataType[]){ RW_DTYPE_FP32, RW_DTYPE_FP16, RW_DTYPE_BF16 }[random_up_to (2)];
}

/* A matrix cut into blocks, some of which may be empty. */
typedef struct
{
  Matrix *matrix;
  gsize n_blocks, widths[MAX_BLOCKS];
  gint64 offsets[MAX_BLOCKS + 1];
} Blocks;

static Blocks
random_blocks (DLDataType dtype, gsize n_rows)
{
  Blocks self = { .n_blocks = 1 + random_up_to (MAX_BLOCKS - 1) };
  for (gsize i = 0; i < self.n_blocks; i++)
    {
      self.widths[i] = random_up_to (random_up_to (1) ? 3 : 70);
      self.offsets[i + 1] = self.offsets[i] + (gint64) self.widths[i];
    }
  self.matrix = matrix_new (dtype, n_rows, self.offsets[self.n_blocks]);
  return self;
}

static void
copy_block (const Blocks *source, gsize block, const Matrix *target, gsize column)
{
  for (gsize row = 0; row < (gsize) target->shape[0]; row++)
    for (gsize i = 0; i < source->widths[block]; i++)
      memcpy (matrix_at (target, row, column + i),
              matrix_at (source->matrix, row, source->offsets[block] + i),
              target->tensor.dtype.bits / 8);
}

static void
permutations_match_a_plain_copy (void)
{
  for (int trial = 0; trial < N_TRIALS; trial++)
    {
      DLDataType dtype = random_dtype ();
      gsize n_rows = random_up_to (9), n_taken = random_up_to (8), width = 0;
      Blocks blocks = random_blocks (dtype, n_rows);
      g_autoptr (Matrix) input = blocks.matrix;

      gint32 permute[8];
      guint taken = 0;
      gboolean has_repeat = FALSE;
      for (gsize i = 0; i < n_taken; i++)
        {
          permute[i] = (gint32) random_up_to (blocks.n_blocks - 1);
          width += blocks.widths[permute[i]];
          has_repeat |= (taken >> permute[i] & 1) != 0;
          taken |= 1u << permute[i];
        }

      g_autoptr (Matrix) before = matrix_new (dtype, n_rows, width);
      g_autoptr (Matrix) expected = matrix_copy (before), plain = matrix_copy (before);
      g_autoptr (Matrix) duplicate = matrix_copy (before);
      for (gsize i = 0, column = 0; i < n_taken; column += blocks.widths[permute[i++]])
        copy_block (&blocks, permute[i], expected, column);

      const DLTensor *offsets = RW_TENSOR (blocks.offsets, blocks.n_blocks + 1);
      const DLTensor *order = RW_TENSOR (permute, n_taken);
      CHECK (rw_permute_duplicate_pooled_embs (&input->tensor, offsets, order, &duplicate->tensor,
                                               NULL));
      CHECK (matrix_equal (duplicate, expected));
      CHECK_INT (rw_permute_pooled_embs (&input->tensor, offsets, order, &plain->tensor, NULL),
                 !has_repeat);
      CHECK (matrix_equal (plain, has_repeat ? before : expected));
    }
}

#define N_INPUTS 3
#define N_GROUPS 2
#define MAX_GROUP 5

static const char *const block_names[N_INPUTS][MAX_BLOCKS] = {
  { "a", "b", "c", "d", "e", "f" },
  { "g", "h", "i", "j", "k", "l" },
  { "m", "n", "o", "p", "q", "r" },
};

/* One regrouping, told both by key and by number. */
typedef struct
{
  Blocks inputs[N_INPUTS];
  const char *groups[N_GROUPS][MAX_GROUP + 1];
  gint64 permutes[N_GROUPS * MAX_GROUP][5];
  gsize n_permutes;
  Matrix *expected[N_GROUPS], *by_key[N_GROUPS], *by_number[N_GROUPS];
} Trial;

static void
add_random_group (Trial *self, gsize group)
{
  gsize inputs[MAX_GROUP], blocks[MAX_GROUP], n_keys = random_up_to (MAX_GROUP), width = 0;
  for (gsize i = 0; i < n_keys; i++)
    {
      inputs[i] = random_up_to (N_INPUTS - 1);
      blocks[i] = random_up_to (self->inputs[inputs[i]].n_blocks - 1);
      width += self->inputs[inputs[i]].widths[blocks[i]];
    }

  const Matrix *like = self->inputs[0].matrix;
  self->expected[group] = matrix_new (like->tensor.dtype, like->shape[0], width);
  self->by_key[group] = matrix_copy (self->expected[group]);
  self->by_number[group] = matrix_copy (self->expected[group]);

  /* Backwards, so that the rows of `permutes` are not in the order that they land in. */
  for (gsize i = n_keys; i-- > 0;)
    {
      const Blocks *input = &self->inputs[inputs[i]];
      width -= input->widths[blocks[i]];
      copy_block (input, blocks[i], self->expected[group], width);
      self->groups[group][i] = block_names[inputs[i]][blocks[i]];
      gsize row[]
          = { inputs[i], group, input->offsets[blocks[i]], width, input->widths[blocks[i]] };
      for (gsize j = 0; j < G_N_ELEMENTS (row); j++)
        self->permutes[self->n_permutes][j] = (gint64) row[j];
      self->n_permutes++;
    }
}

static void
regrouping_matches_a_plain_copy (void)
{
  for (int round = 0; round < N_TRIALS; round++)
    {
      Trial trial = { 0 };
      DLDataType dtype = random_dtype ();
      gsize n_rows = random_up_to (9), widths[N_GROUPS];
      const RwKeyedTensor *keyed[N_INPUTS];
      const DLTensor *plain[N_INPUTS], *by_key[N_GROUPS], *by_number[N_GROUPS];
      const char *const *groups[N_GROUPS];
      for (gsize i = 0; i < N_INPUTS; i++)
        {
          Blocks *input = &trial.inputs[i];
          *input = random_blocks (dtype, n_rows);
          plain[i] = &input->matrix->tensor;
          keyed[i] = rw_keyed_tensor_new (block_names[i], input->widths, input->n_blocks, plain[i],
                                          input->matrix, matrix_free, NULL);
          REQUIRE (keyed[i] != NULL);
        }
      for (gsize i = 0; i < N_GROUPS; i++)
        {
          add_random_group (&trial, i);
          groups[i] = trial.groups[i];
          by_key[i] = &trial.by_key[i]->tensor;
          by_number[i] = &trial.by_number[i]->tensor;
        }

      REQUIRE (rw_regroup_get_widths (keyed, N_INPUTS, groups, N_GROUPS, widths, NULL));
      CHECK (rw_regroup (keyed, N_INPUTS, groups, N_GROUPS, by_key, NULL));
      CHECK (rw_permute_multi_embedding (plain, N_INPUTS,
                                         RW_TENSOR (trial.permutes[0], trial.n_permutes, 5),
                                         by_number, N_GROUPS, NULL));
      for (gsize i = 0; i < N_GROUPS; i++)
        {
          g_autoptr (Matrix) expected = trial.expected[i];
          g_autoptr (Matrix) first = trial.by_key[i], second = trial.by_number[i];
          CHECK_INT (widths[i], expected->shape[1]);
          CHECK (matrix_equal (first, expected) && matrix_equal (second, expected));
        }
      for (gsize i = 0; i < N_INPUTS; i++)
        rw_keyed_tensor_unref ((RwKeyedTensor *) keyed[i]);
    }
}

static void
bad_permutations_are_named (void)
{
  GError *error = NULL;
  float floats[10] = { 0 };
  const DLTensor *input = RW_TENSOR (counting, 1, 10), *output = RW_TENSOR (floats, 1, 10);
  const DLTensor *offsets = INT32S (0, 5, 10), *swap = INT32S (1, 0);
  CHECK (!rw_permute_duplicate_pooled_embs (input, offsets, INT64S (1, 2), output, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "permute[1] is 2", "2 blocks");
  CHECK (!rw_permute_pooled_embs (input, offsets, INT32S (-1, 0), output, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "permute[0] is -1");
  CHECK (!rw_permute_pooled_embs (input, offsets, INT32S (1, 1), output, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "permute[1] repeats block 1", "duplicate");
  CHECK (!rw_permute_pooled_embs (input, offsets, INT32S (1), output, &error));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "take 5 columns", "output has 10");

  CHECK (!rw_permute_pooled_embs (input, INT32S (1, 5, 10), swap, output, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "start with 0");
  CHECK (!rw_permute_pooled_embs (input, INT32S (0, 11, 10), swap, output, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "offsets[2] falls from 11 to 10");
  CHECK (!rw_permute_pooled_embs (input, INT32S (0, 5, 9), swap, output, &error));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "end at 9", "10 columns");

  CHECK (!rw_permute_pooled_embs (input, offsets, swap, RW_TENSOR (floats, 2, 5), &error));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "output 0 has 2 rows", "input 0 has 1");
  CHECK (!rw_permute_pooled_embs (input, offsets, swap, RW_TENSOR (floats, 10), &error));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "output 0", "2-D");
  CHECK (!rw_permute_pooled_embs (RW_TENSOR_OF (RW_DTYPE_FP16, counting, 1, 10), offsets, swap,
                                  output, &error));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "input 0 is fp16", "output 0 is fp32");
  CHECK (!rw_permute_pooled_embs (output, offsets, swap, output, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "output 0 overlaps input 0");
  CHECK (floats_equal (floats, (float[10]){ 0 }, 10));
}

static void
bad_blocks_are_named (void)
{
  static const struct
  {
    gint64 second_row[5];
    const char *phrase;
  } cases[] = {
    { { 1, 0, 0, 2, 1 }, "permutes[1]: there is no input 1" },
    { { 0, -1, 0, 2, 1 }, "permutes[1]: there is no output -1" },
    { { 0, 0, 9, 2, 2 }, "2 columns from column 9 do not fit in the 10 of input 0" },
    { { 0, 0, 0, 3, 2 }, "2 columns from column 3 do not fit in the 4 of output 0" },
    { { 0, 0, -1, 2, 1 }, "from column -1" },
    { { 0, 0, 3, 3, -1 }, "-1 columns" },
    { { 0, 0, 1, 2, G_MAXINT64 }, "do not fit" },
    { { 0, 0, 5, 1, 2 }, "two blocks land on column 1 of output 0" },
  };

  GError *error = NULL;
  float floats[4] = { 0 };
  const DLTensor *input = RW_TENSOR (counting, 1, 10), *output = RW_TENSOR (floats, 1, 4);
  gint64 rows[2][5] = { { 0, 0, 4, 0, 2 } };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      memcpy (rows[1], cases[i].second_row, sizeof rows[1]);
      CHECK (
          !rw_permute_multi_embedding (&input, 1, RW_TENSOR (rows[0], 2, 5), &output, 1, &error));
      CHECK_ERROR (error, RW_ERROR_INVALID, cases[i].phrase);
    }
  CHECK (!rw_permute_multi_embedding (&input, 1, RW_TENSOR (rows[0], 2, 4), &output, 1, &error));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "5 or 6 columns, not 4");
  CHECK (floats_equal (floats, (float[4]){ 0 }, 4));
}

static void
outputs_may_lie_side_by_side_but_not_overlap (void)
{
  GError *error = NULL;
  float floats[2][4] = { 0 };
  const DLTensor *input = RW_TENSOR (counting, 2, 5);
  const DLTensor *permutes = RW_TENSOR (((gint32[]){ 0, 0, 3, 0, 2, 0, 1, 0, 0, 2 }), 2, 5);
  DLTensor *left = RW_TENSOR (floats[0], 2, 2), *right = RW_TENSOR (floats[0] + 2, 2, 2);
  const DLTensor *outputs[] = { left, right };
  left->strides = right->strides = (int64_t[]){ 4, 1 };
  REQUIRE_OK (rw_permute_multi_embedding (&input, 1, permutes, outputs, 2, &error), error);
  CHECK (floats_equal (floats[0], (float[]){ 3, 4, 0, 1 }, 4));
  CHECK (floats_equal (floats[1], (float[]){ 8, 9, 5, 6 }, 4));

  right->data = floats[0] + 1;
  CHECK (!rw_permute_multi_embedding (&input, 1, permutes, outputs, 2, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "output 1 overlaps output 0");
}

static void
keys_must_resolve_to_one_input (void)
{
  GError *error = NULL;
  g_autoptr (RwKeyedTensor) first
      = rw_keyed_tensor_new (NAMES ("user", "both", "user"), SIZES (1, 1, 2), 3,
                             RW_TENSOR (counting, 1, 4), NULL, NULL, NULL);
  g_autoptr (RwKeyedTensor) second = rw_keyed_tensor_new (
      NAMES ("both", "both"), SIZES (1, 1), 2, RW_TENSOR (counting, 1, 2), NULL, NULL, NULL);
  const RwKeyedTensor *inputs[] = { first, second };
  float floats[2][2];
  const DLTensor *outputs[] = { RW_TENSOR (floats[0], 1, 2), RW_TENSOR (floats[1], 1, 2) };
  const char *const *groups[] = { NAMES ("user"), NULL };

  REQUIRE_OK (rw_regroup (inputs, 2, groups, 1, outputs, &error), error);
  CHECK (floats_equal (floats[0], (float[]){ 2, 3 }, 2));

  groups[1] = NAMES ("users");
  CHECK (!rw_regroup (inputs, 2, groups, 2, outputs, &error));
  CHECK_ERROR (error, RW_ERROR_NOT_FOUND, "group 1", "key 'users'", "did you mean 'user'");
  groups[1] = NAMES ("both");
  CHECK (!rw_regroup (inputs, 2, groups, 2, outputs, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "group 1", "'both' is ambiguous", "inputs 0 and 1");
  groups[1] = NAMES ("user", "user");
  CHECK (!rw_regroup (inputs, 2, groups, 2, outputs, &error));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "group 1 takes 4 columns", "has 2");
}

RW_TEST_MAIN (RW_TEST (blocks_may_repeat_or_be_left_out), RW_TEST (permutations_match_a_plain_copy),
              RW_TEST (regrouping_matches_a_plain_copy), RW_TEST (bad_permutations_are_named),
              RW_TEST (bad_blocks_are_named),
              RW_TEST (outputs_may_lie_side_by_side_but_not_overlap),
              RW_TEST (keys_must_resolve_to_one_input))
