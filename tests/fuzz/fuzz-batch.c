/* Batch files. A batch that is read can be taken apart and put together, and run. */
#include "tests/fuzz/models.h"

static const char *const fixtures[]
    = { "ebc-sum", "pea-position-weights", "regroup-fp-ebc", "../../modules/every-kind" };
static RwContext *strict[G_N_ELEMENTS (fixtures)], *lenient[G_N_ELEMENTS (fixtures)];

void
fuzz_set_up (void)
{
  for (gsize i = 0; i < G_N_ELEMENTS (fixtures); i++)
    {
      g_autoptr (RwModel) model = fuzz_open_fixture (fixtures[i]);
      const RwContextOptions options
          = { sizeof options, .bad_ids = i % 2 ? RW_BAD_IDS_ROW0 : RW_BAD_IDS_SKIP,
              .truncate = TRUE };
      strict[i] = rw_context_new (model, NULL, NULL);
      lenient[i] = rw_context_new (model, &options, NULL);
      EXPECT (strict[i] != NULL && lenient[i] != NULL);
    }
}

static gboolean
hold_the_same (const DLTensor *a, const DLTensor *b)
{
  gsize size = a->shape[0] * (a->ndim == 2 ? a->shape[1] : 1) * (a->dtype.bits / 8);
  return a->shape[0] == b->shape[0] && a->dtype.bits == b->dtype.bits
         && (size == 0 || memcmp (a->data, b->data, size) == 0);
}

static RwKeyedJaggedTensor *
reverse_keys (const RwKeyedJaggedTensor *batch)
{
  gsize n_keys = rw_kjt_get_n_keys (batch);
  g_autofree gsize *order = g_new (gsize, n_keys + 1);
  for (gsize i = 0; i < n_keys; i++)
    order[i] = n_keys - 1 - i;
  GError *error = NULL;
  RwKeyedJaggedTensor *reversed = rw_kjt_permute (batch, order, n_keys, &error);
  EXPECT_OK (reversed, error);
  return reversed;
}

static void
check_operations (RwKeyedJaggedTensor *batch)
{
  g_autoptr (RwKeyedJaggedTensor) reversed = reverse_keys (batch);
  g_autoptr (RwKeyedJaggedTensor) restored = reverse_keys (reversed);
  gsize n_keys = rw_kjt_get_n_keys (batch);
  if (n_keys < 2)
    return;

  GError *error = NULL;
  g_autoptr (GPtrArray) parts = rw_kjt_split (restored, (gsize[]){ 1, n_keys - 1 }, 2, &error);
  EXPECT_OK (parts, error);
  g_autoptr (RwKeyedJaggedTensor) joined
      = rw_kjt_concat ((const RwKeyedJaggedTensor *const *) parts->pdata, parts->len, &error);
  EXPECT_OK (joined, error);
  EXPECT (hold_the_same (rw_kjt_get_values (joined), rw_kjt_get_values (batch)));
  for (gsize key = 0; key < n_keys; key++)
    EXPECT (rw_kjt_get_stride (joined, key) == rw_kjt_get_stride (batch, key));
}

static guint64
count_let_pass (const RwContext *context)
{
  return rw_context_get_n_bad_ids (context) + rw_context_get_n_truncated_bags (context);
}

/* Leniency mends exactly the batches that have a bad id or a long bag, and changes no other. */
static void
check_forward (const RwKeyedJaggedTensor *batch, gsize model)
{
  GError *error = NULL;
  g_autoptr (GPtrArray) outputs = rw_context_run (strict[model], batch, &error);
  gboolean has_bad_ids = g_error_matches (error, RW_ERROR, RW_ERROR_BAD_ID);
  MAY_FAIL (outputs, error);

  guint64 n_let_pass = count_let_pass (lenient[model]);
  g_autoptr (GPtrArray) mended = rw_context_run (lenient[model], batch, &error);
  EXPECT (SUCCEEDS (mended, error) == (outputs != NULL || has_bad_ids));
  EXPECT ((count_let_pass (lenient[model]) > n_let_pass) == has_bad_ids);
  for (guint i = 0; outputs != NULL && mended != NULL && i < outputs->len; i++)
    EXPECT (hold_the_same (rw_keyed_tensor_get_values (outputs->pdata[i]),
                           rw_keyed_tensor_get_values (mended->pdata[i])));
}

void
fuzz_one (GBytes *input)
{
  GError *error = NULL;
  g_autoptr (GPtrArray) batches = rw_kjt_parse_batches (input, NULL, &error);
  if (!SUCCEEDS (batches, error))
    return;

  for (guint i = 0; i < batches->len; i++)
    {
      check_operations (batches->pdata[i]);
      for (gsize model = 0; model < G_N_ELEMENTS (fixtures); model++)
        check_forward (batches->pdata[i], model);
    }
}
