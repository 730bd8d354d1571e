/* Batch files. */
#include "tests/tensor/rw-tensor-test.h"

#define ONE_BAG "'keys': ['a'], 'lengths': [1], 'values': [5]"
#define TWO_KEYS "'keys': ['a', 'b'], 'lengths': [2, 0, 1], 'values': [5, 6, 7]"
#define UNEQUAL_STRIDES TWO_KEYS ", 'stride_per_key_per_rank': [[1, 1], [1, 0]]"

static GPtrArray *
parse (const char *text, gboolean *is_list, GError **error)
{
  g_autoptr (GBytes) json = json_bytes (text);
  return rw_kjt_parse_batches (json, is_list, error);
}

static RwKeyedJaggedTensor *
parse_one (const char *text)
{
  GError *error = NULL;
  gboolean is_list = TRUE;
  g_autoptr (GPtrArray) batches = parse (text, &is_list, &error);
  REQUIRE_OK (batches, error);
  REQUIRE (!is_list && batches->len == 1);
  return rw_kjt_ref (batches->pdata[0]);
}

static void
lengths_and_offsets_say_the_same (void)
{
  const char *const forms[] = {
    "'lengths': [2, 0, 1, 1]",
    "'offsets': [0, 2, 2, 3, 4]",
    "'offsets': [0, 2, 2, 3, 4], 'lengths': [2, 0, 1, 1]",
    "'lengths': [2, 0, 1, 1], 'offsets': null, 'weights': null",
    "'lengths': [2, 0, 1, 1], 'stride_per_key_per_rank': null, 'inverse_indices': null",
  };
  for (gsize i = 0; i < G_N_ELEMENTS (forms); i++)
    {
      g_autofree char *text
          = g_strdup_printf ("{'keys': ['a', 'b'], 'values': [5, 6, 7, 8], %s}", forms[i]);
      g_autoptr (RwKeyedJaggedTensor) batch = parse_one (text);
      CHECK_KJT_TEXT (batch, "{'keys': ['a', 'b'], 'lengths': [2, 0, 1, 1],"
                             " 'offsets': [0, 2, 2, 3, 4], 'values': [5, 6, 7, 8]}");
    }
}

static void
every_part_is_read (void)
{
  g_autoptr (RwKeyedJaggedTensor) batch
      = parse_one ("{" UNEQUAL_STRIDES ", 'weights': [0.5, -2, 1e-60],"
                   " 'inverse_indices': [['b', 'a'], [[0, 0, 0], [0, 1, 0]]]}");
  CHECK_KJT_TEXT (batch, "{" TWO_KEYS ", 'offsets': [0, 2, 2, 3], 'weights': [0.5, -2, 0],"
                         " 'stride_per_key': [2, 1], 'inverse_keys': ['b', 'a'],"
                         " 'inverse_indices': [[0, 0, 0], [0, 1, 0]]}");

  g_autoptr (RwKeyedJaggedTensor) empty
      = parse_one ("{'keys': ['a'], 'lengths': [], 'values': [], 'weights': [],"
                   " 'inverse_indices': [['a'], [[]]]}");
  CHECK_KJT_TEXT (empty, "{'keys': ['a'], 'lengths': [], 'offsets': [0], 'values': [],"
                         " 'weights': [], 'inverse_keys': ['a'], 'inverse_indices': [[]]}");
}

static void
extreme_numbers_are_exact (void)
{
  /* The weight is the largest float as it is usually printed, which is a little larger still. */
  g_autoptr (RwKeyedJaggedTensor) batch
      = parse_one ("{'keys': ['a'], 'lengths': [1], 'values': ['9223372036854775807'], 'weights': "
                   "[3.4028235e38]}");
  CHECK_INT (*(const gint64 *) rw_kjt_get_values (batch)->data, G_MAXINT64);
  CHECK (get_element (rw_kjt_get_weights (batch), 0) == G_MAXFLOAT);
}

static void
a_batch_outlives_its_list (void)
{
  GError *error = NULL;
  gboolean is_list = FALSE;
  GPtrArray *batches = parse (" \r\n\t[{" UNEQUAL_STRIDES "}, {" ONE_BAG "}]", &is_list, &error);
  REQUIRE_OK (batches, error);
  REQUIRE (is_list && batches->len == 2);
  g_autoptr (RwKeyedJaggedTensor) second = rw_kjt_ref (batches->pdata[1]);
  g_ptr_array_unref (batches);
  CHECK_KJT_TEXT (second, "{" ONE_BAG ", 'offsets': [0, 1]}");

  g_autoptr (GPtrArray) none = parse ("[]", NULL, &error);
  CHECK (none != NULL && none->len == 0);
}

static void
a_list_is_known_behind_a_byte_order_mark (void)
{
  const char *text = "\xef\xbb\xbf [{\"keys\": [\"\xc3\xa9\"], \"lengths\": [0], \"values\": []}]";
  GError *error = NULL;
  gboolean is_list = FALSE;
  g_autoptr (GPtrArray) batches = parse (text, &is_list, &error);
  REQUIRE_OK (batches, error);
  REQUIRE (is_list && batches->len == 1);
  CHECK_STR (rw_kjt_get_key (batches->pdata[0], 0), "\xc3\xa9");
}

static const struct
{
  const char *members;
  RwError code;
  const char *phrase;
} bad_batches[] = {
  { "'lengths': [], 'values': []", RW_ERROR_MALFORMED, "keys" },
  { ONE_BAG ", 'weight': [1]", RW_ERROR_MALFORMED, "weight" },
  { "'keys': ['a'], 'lengths': [1], 'values': [1.5]", RW_ERROR_MALFORMED, "values[0]" },
  { "'keys': ['a'], 'lengths': [4294967297], 'values': [1]", RW_ERROR_MALFORMED, "lengths[0]" },
  { "'keys': ['a'], 'values': []", RW_ERROR_INVALID, "lengths or offsets" },
  { "'keys': ['a'], 'lengths': [2], 'values': [5]", RW_ERROR_INVALID,
    "add up to 2, but there are 1" },
  { "'keys': ['a'], 'lengths': [1, 0], 'offsets': [0, 0, 1], 'values': [5]", RW_ERROR_INVALID,
    "key 'a', bag 0" },
  { ONE_BAG ", 'weights': [1, 2]", RW_ERROR_SHAPE, "2 weights for 1 values" },
  { ONE_BAG ", 'weights': [-3.5e38]", RW_ERROR_INVALID, "weights[0] is -3.5e+38" },
  { TWO_KEYS ", 'stride_per_key_per_rank': [[3]]", RW_ERROR_SHAPE, "1 lists for 2 keys" },
  { TWO_KEYS ", 'stride_per_key_per_rank': [[2], [2, -1]]", RW_ERROR_INVALID,
    "key 'b' cannot have a stride of -1 on rank 1" },
  { TWO_KEYS ", 'stride_per_key_per_rank': [[2], [2]]", RW_ERROR_SHAPE,
    "key 'b' has a stride of 2" },
  { UNEQUAL_STRIDES ", 'inverse_indices': [['a', 'b'], [[0, 1], [0]]]", RW_ERROR_SHAPE,
    "row 1 of the inverse indices is 1 long" },
  { UNEQUAL_STRIDES ", 'inverse_indices': [['a', 'b'], [[0, 1]]]", RW_ERROR_SHAPE,
    "1 rows for 2 keys" },
  { UNEQUAL_STRIDES ", 'inverse_indices': [['a', 'b'], [[1], [1]]]", RW_ERROR_INVALID,
    "key 'b', sample 0" },
  { "'keys': ['a\\u0000b'], 'lengths': [], 'values': []", RW_ERROR_INVALID, "keys[0] holds a NUL" },
};

static void
bad_batches_are_named (void)
{
  for (gsize i = 0; i < G_N_ELEMENTS (bad_batches); i++)
    {
      GError *error = NULL;
      g_autofree char *alone = g_strdup_printf ("{%s}", bad_batches[i].members);
      CHECK (!parse (alone, NULL, &error));
      CHECK_ERROR (error, bad_batches[i].code, bad_batches[i].phrase);

      g_autofree char *second = g_strdup_printf ("[{" ONE_BAG "}, %s]", alone);
      CHECK (!parse (second, NULL, &error));
      CHECK_ERROR (error, bad_batches[i].code, bad_batches[i].phrase, "batch 1: ");
    }
}

static void
a_cut_file_is_refused (void)
{
  const char *text = "[{" UNEQUAL_STRIDES ", 'inverse_indices': [['a'], [[0, 1]]]}]";
  for (gsize length = 0; length < strlen (text); length++)
    {
      g_autoptr (GError) error = NULL;
      g_autofree char *start = g_strndup (text, length);
      CHECK (!parse (start, NULL, &error));
      CHECK (g_error_matches (error, RW_ERROR, RW_ERROR_MALFORMED));
    }
}

static void
runs_of_numbers_are_read_exactly (void)
{
  g_autoptr (RwKeyedJaggedTensor) batch
      = parse_one ("{'keys': ['7', '8', '9'], 'lengths': [1,2 ,\n3], "
                   "'values': [1, '-9223372036854775808', 3e0, '\\u0034', '9007199254740993', 6]}");
  const gint64 ids[] = { 1, G_MININT64, 3, 4, 9007199254740993, 6 };
  CHECK (memcmp (rw_kjt_get_values (batch)->data, ids, sizeof ids) == 0);
  CHECK_STR (rw_kjt_get_key (batch, 2), "9");
}

static void
faults_in_runs_and_between_batches_are_placed (void)
{
  static const char *const cases[][2] = {
    { "{'keys': [], 'values': [1, 2,\n 3.5, 4]}", "line 2, column 2: values[2]" },
    { "{'keys': [], 'values': [1, 2, 3,]}", "column 32: JSON allows no trailing comma" },
    { "{'keys': [], 'values': [1, 2, 3 4]}", "column 33: expected ',' or ']'" },
    { "{'keys': [], 'values': [1, 2, 3, 04]}", "column 34: expected a JSON value" },
    { "{'keys': [], 1, 2}", "column 14: expected a key" },
    { "[{" ONE_BAG "},\n{" ONE_BAG "},]", "line 2, column 47: JSON allows no trailing comma" },
    { "[{" ONE_BAG "},{" ONE_BAG "}\n{}]", "line 2, column 1: expected ',' or ']'" },
    { "[{" ONE_BAG "},{" ONE_BAG "}]\n,{}", "line 2, column 1: expected nothing after" },
    { "[{" ONE_BAG "}, 1, 2, {}]", "batch 1: expected an object" },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      GError *error = NULL;
      CHECK (!parse (cases[i][0], NULL, &error));
      CHECK_ERROR (error, RW_ERROR_MALFORMED, cases[i][1]);
    }
}

RW_TEST_MAIN (RW_TEST (runs_of_numbers_are_read_exactly),
              RW_TEST (faults_in_runs_and_between_batches_are_placed),
              RW_TEST (lengths_and_offsets_say_the_same), RW_TEST (every_part_is_read),
              RW_TEST (extreme_numbers_are_exact), RW_TEST (a_batch_outlives_its_list),
              RW_TEST (a_list_is_known_behind_a_byte_order_mark), RW_TEST (bad_batches_are_named),
              RW_TEST (a_cut_file_is_refused))
