/* Against what TorchRec and FBGEMM gave: see tests/fixtures/make_tensor_fixtures.py. */
#include "tests/tensor/rw-tensor-test.h"

/* Each time, a case's inputs take other integer widths, strides and offsets. */
#define N_FORMS 12
#define MAX_LIST 4

static void
run_cases (const char *name, void (*check) (const cJSON *fixture))
{
  g_autoptr (cJSON) cases = json_read_fixture (name);
  for (const cJSON *fixture = cases->child; fixture != NULL; fixture = fixture->next)
    for (int form = 0; form < N_FORMS; form++)
      check (fixture);
}

static const cJSON *
get_item (const cJSON *fixture, const char *name, gsize i)
{
  return cJSON_GetArrayItem (json_get (fixture, name), (int) i);
}

static gsize
count_items (const cJSON *fixture, const char *name)
{
  return json_get_length (json_get (fixture, name));
}

static void
check_split (const cJSON *fixture)
{
  GError *error = NULL;
  g_autoptr (RwKeyedJaggedTensor) input = record_to_kjt (json_get (fixture, "input"));
  g_autofree gsize *segments = json_to_sizes (json_get (fixture, "segments"));
  g_autoptr (GPtrArray) parts
      = rw_kjt_split (input, segments, count_items (fixture, "segments"), &error);
  REQUIRE_OK (parts, error);
  REQUIRE (parts->len == count_items (fixture, "parts"));
  for (guint i = 0; i < parts->len; i++)
    {
      CHECK_KJT (parts->pdata[i], get_item (fixture, "parts", i));
      CHECK_INT (parts->pdata[i] == input, cJSON_IsTrue (get_item (fixture, "is_input", i)));
    }
}

static void
check_permute (const cJSON *fixture)
{
  GError *error = NULL;
  g_autoptr (RwKeyedJaggedTensor) input = record_to_kjt (json_get (fixture, "input"));
  g_autofree gsize *indices = json_to_sizes (json_get (fixture, "indices"));
  g_autoptr (RwKeyedJaggedTensor) result
      = rw_kjt_permute (input, indices, count_items (fixture, "indices"), &error);
  REQUIRE_OK (result, error);
  CHECK_KJT (result, json_get (fixture, "result"));
}

static void
check_concat (const cJSON *fixture)
{
  GError *error = NULL;
  g_autoptr (GPtrArray) inputs = g_ptr_array_new_with_free_func ((GDestroyNotify) rw_kjt_unref);
  for (gsize i = 0; i < count_items (fixture, "inputs"); i++)
    g_ptr_array_add (inputs, record_to_kjt (get_item (fixture, "inputs", i)));

  g_autoptr (RwKeyedJaggedTensor) result
      = rw_kjt_concat ((const RwKeyedJaggedTensor **) inputs->pdata, inputs->len, &error);
  REQUIRE_OK (result, error);
  g_ptr_array_set_size (inputs, 0);
  CHECK_KJT (result, json_get (fixture, "result"));
}

static void
check_view_key (const cJSON *fixture)
{
  g_autoptr (RwKeyedJaggedTensor) input = record_to_kjt (json_get (fixture, "input"));
  for (const cJSON *bags = json_get (fixture, "views")->child; bags != NULL; bags = bags->next)
    {
      GError *error = NULL;
      g_autoptr (RwKeyedJaggedTensor) view = rw_kjt_view_key (input, bags->string, &error);
      REQUIRE_OK (view, error);

      /* TorchRec's JaggedTensor has neither of these. */
      g_autoptr (cJSON) actual = record_from_kjt (view);
      cJSON_DeleteItemFromObject (actual, "keys");
      cJSON_DeleteItemFromObject (actual, "stride_per_key");
      CHECK_JSON (actual, bags);
    }
}

static Matrix *
new_matrix_like (const cJSON *record)
{
  const char *name = json_get (record, "dtype")->valuestring;
  DLDataType dtype = g_str_equal (name, "fp32")   ? RW_DTYPE_FP32
                     : g_str_equal (name, "fp16") ? RW_DTYPE_FP16
                                                  : RW_DTYPE_BF16;
  return matrix_new (dtype, count_items (record, "bits"),
                     json_get_length (get_item (record, "bits", 0)));
}

static Matrix *
fill_matrix (Matrix *matrix, const cJSON *record)
{
  for (int row = 0; row < matrix->shape[0]; row++)
    for (int column = 0; column < matrix->shape[1]; column++)
      {
        gint32 bits = cJSON_GetArrayItem (get_item (record, "bits", row), column)->valueint;
        if (matrix->tensor.dtype.bits == 32)
          memcpy (matrix_at (matrix, row, column), &bits, 4);
        else
          memcpy (matrix_at (matrix, row, column), &(gint16){ (gint16) bits }, 2);
      }
  return matrix;
}

static void
check_matrix (const Matrix *actual, const cJSON *record)
{
  g_autoptr (Matrix) expected = fill_matrix (matrix_copy (actual), record);
  CHECK (matrix_equal (actual, expected));
}

/* Appends the numbers of a list, or of a list of lists. */
static GArray *
flatten (GArray *numbers, const cJSON *array)
{
  for (const cJSON *item = array->child; item != NULL; item = item->next)
    if (cJSON_IsArray (item))
      flatten (numbers, item);
    else
      g_array_append_val (numbers, item->valueint);
  return numbers;
}

static GArray *
read_integers (const cJSON *fixture, const char *name)
{
  return flatten (g_array_new (FALSE, FALSE, sizeof (gint32)), json_get (fixture, name));
}

static void
check_permute_pooled (const cJSON *fixture)
{
  GError *error = NULL;
  const cJSON *input_record = json_get (fixture, "input");
  g_autoptr (Matrix) input = fill_matrix (new_matrix_like (input_record), input_record);
  g_autoptr (Matrix) output = new_matrix_like (json_get (fixture, "output"));
  g_autoptr (GArray) offsets = read_integers (fixture, "offsets");
  g_autoptr (GArray) permute = read_integers (fixture, "permute");

  gboolean is_plain
      = g_str_equal (json_get (fixture, "operator")->valuestring, "permute_pooled_embs");
  REQUIRE_OK ((is_plain ? rw_permute_pooled_embs : rw_permute_duplicate_pooled_embs) (
                  &input->tensor, RW_TENSOR ((gint32 *) offsets->data, offsets->len),
                  RW_TENSOR ((gint32 *) permute->data, permute->len), &output->tensor, &error),
              error);
  check_matrix (output, json_get (fixture, "output"));
}

static RwKeyedTensor *
read_keyed_tensor (const cJSON *fixture, gsize i)
{
  GError *error = NULL;
  const cJSON *record = get_item (fixture, "inputs", i), *keys = get_item (fixture, "keys", i);
  Matrix *matrix = fill_matrix (new_matrix_like (record), record);
  g_autofree const char **names = json_to_names (keys);
  g_autofree gsize *lengths = json_to_sizes (get_item (fixture, "length_per_key", i));
  RwKeyedTensor *tensor = rw_keyed_tensor_new (names, lengths, json_get_length (keys),
                                               &matrix->tensor, matrix, matrix_free, &error);
  REQUIRE_OK (tensor, error);
  return tensor;
}

static void
check_regroup (const cJSON *fixture)
{
  GError *error = NULL;
  gsize n_groups = count_items (fixture, "groups");
  REQUIRE (count_items (fixture, "inputs") == 2 && n_groups <= MAX_LIST);
  g_autoptr (RwKeyedTensor) first = read_keyed_tensor (fixture, 0);
  g_autoptr (RwKeyedTensor) second = read_keyed_tensor (fixture, 1);
  g_autoptr (GArray) permutes = read_integers (fixture, "permutes");
  const RwKeyedTensor *keyed[] = { first, second };
  const DLTensor *plain[]
      = { rw_keyed_tensor_get_values (first), rw_keyed_tensor_get_values (second) };

  /* One set of outputs by key, then one by number. */
  const char *const *groups[MAX_LIST];
  Matrix *matrices[2][MAX_LIST];
  const DLTensor *outputs[2][MAX_LIST];
  for (gsize i = 0; i < n_groups; i++)
    {
      groups[i] = json_to_names (get_item (fixture, "groups", i));
      for (int set = 0; set < 2; set++)
        {
          matrices[set][i] = new_matrix_like (get_item (fixture, "outputs", i));
          outputs[set][i] = &matrices[set][i]->tensor;
        }
    }

  REQUIRE_OK (rw_regroup (keyed, 2, groups, n_groups, outputs[0], &error), error);
  REQUIRE_OK (rw_permute_multi_embedding (
                  plain, 2, RW_TENSOR ((gint32 *) permutes->data, permutes->len / 6, 6), outputs[1],
                  n_groups, &error),
              error);
  for (gsize i = 0; i < n_groups; i++)
    {
      g_free ((gpointer) groups[i]);
      for (int set = 0; set < 2; set++)
        {
          check_matrix (matrices[set][i], get_item (fixture, "outputs", i));
          matrix_free (matrices[set][i]);
        }
    }
}

#define FIXTURE_TEST(name, file) \
  static void name##_matches (void) { run_cases (file, check_##name); }

FIXTURE_TEST (split, "kjt-split")
FIXTURE_TEST (permute, "kjt-permute")
FIXTURE_TEST (concat, "kjt-concat")
FIXTURE_TEST (view_key, "kjt-view-key")
FIXTURE_TEST (permute_pooled, "permute-pooled")
FIXTURE_TEST (regroup, "regroup")

RW_TEST_MAIN (RW_TEST (split_matches), RW_TEST (permute_matches), RW_TEST (concat_matches),
              RW_TEST (view_key_matches), RW_TEST (permute_pooled_matches),
              RW_TEST (regroup_matches))
