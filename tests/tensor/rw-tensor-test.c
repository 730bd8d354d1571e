#include "tests/tensor/rw-tensor-test.h"

gsize
random_up_to (gsize most)
{
  return g_rand_int_range (rw_test_rand (), 0, (gint32) most + 1);
}

double
get_element (const DLTensor *tensor, gsize i)
{
  if (tensor->dtype.code == kDLFloat)
    return ((const float *) tensor->data)[i];
  if (tensor->dtype.bits == 64)
    return (double) ((const gint64 *) tensor->data)[i];
  return ((const gint32 *) tensor->data)[i];
}

static cJSON *
parse_and_free (GBytes *bytes)
{
  cJSON *json = cJSON_ParseWithLength (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
  g_bytes_unref (bytes);
  REQUIRE (json != NULL);
  return json;
}

cJSON *
json_parse (const char *text)
{
  return parse_and_free (json_bytes (text));
}

cJSON *
json_read_fixture (const char *name)
{
  g_autofree char *path = g_strdup_printf ("tests/fixtures/tensor/%s.json", name);
  cJSON *cases = parse_and_free (rw_test_read_source_file (path));
  REQUIRE (json_get_length (cases) > 0);
  return cases;
}

cJSON *
json_get (const cJSON *object, const char *name)
{
  return cJSON_GetObjectItemCaseSensitive (object, name);
}

gsize
json_get_length (const cJSON *array)
{
  return cJSON_GetArraySize (array);
}

gsize *
json_to_sizes (const cJSON *array)
{
  gsize *sizes = g_new0 (gsize, json_get_length (array) + 1), *next = sizes;
  for (const cJSON *item = array->child; item != NULL; item = item->next)
    *next++ = item->valueint;
  return sizes;
}

const char **
json_to_names (const cJSON *array)
{
  const char **names = g_new0 (const char *, json_get_length (array) + 1), **next = names;
  for (const cJSON *item = array->child; item != NULL; item = item->next)
    *next++ = item->valuestring;
  return names;
}

static cJSON *
record_elements (const DLTensor *tensor, gsize first, gsize length)
{
  cJSON *array = cJSON_CreateArray ();
  for (gsize i = first; i < first + length; i++)
    cJSON_AddItemToArray (array, cJSON_CreateNumber (get_element (tensor, i)));
  return array;
}

static void
record_vector (cJSON *record, const char *name, const DLTensor *tensor)
{
  REQUIRE (tensor != NULL && tensor->ndim == 1 && tensor->byte_offset == 0);
  cJSON_AddItemToObject (record, name, record_elements (tensor, 0, tensor->shape[0]));
}

static void
record_inverse_indices (cJSON *record, const RwKeyedJaggedTensor *kjt)
{
  const DLTensor *indices = rw_kjt_get_inverse_indices (kjt);
  cJSON *keys = cJSON_AddArrayToObject (record, "inverse_keys");
  cJSON *rows = cJSON_AddArrayToObject (record, "inverse_indices");
  gsize width = indices->shape[1];
  CHECK_INT (indices->shape[0], rw_kjt_get_n_inverse_keys (kjt));
  for (gsize row = 0; row < rw_kjt_get_n_inverse_keys (kjt); row++)
    {
      cJSON_AddItemToArray (keys, cJSON_CreateString (rw_kjt_get_inverse_key (kjt, row)));
      cJSON_AddItemToArray (rows, record_elements (indices, row * width, width));
    }
}

cJSON *
record_from_kjt (const RwKeyedJaggedTensor *kjt)
{
  cJSON *record = cJSON_CreateObject ();
  cJSON *keys = cJSON_AddArrayToObject (record, "keys");
  for (gsize key = 0; key < rw_kjt_get_n_keys (kjt); key++)
    cJSON_AddItemToArray (keys, cJSON_CreateString (rw_kjt_get_key (kjt, key)));

  record_vector (record, "lengths", rw_kjt_get_lengths (kjt, NULL));
  record_vector (record, "offsets", rw_kjt_get_offsets (kjt, NULL));
  record_vector (record, "values", rw_kjt_get_values (kjt));
  if (rw_kjt_get_weights (kjt) != NULL)
    record_vector (record, "weights", rw_kjt_get_weights (kjt));
  if (rw_kjt_get_inverse_indices (kjt) != NULL)
    record_inverse_indices (record, kjt);

  if (rw_kjt_has_variable_stride (kjt))
    {
      cJSON *strides = cJSON_AddArrayToObject (record, "stride_per_key");
      for (gsize key = 0; key < rw_kjt_get_n_keys (kjt); key++)
        cJSON_AddItemToArray (strides, cJSON_CreateNumber ((double) rw_kjt_get_stride (kjt, key)));
    }
  return record;
}

static gpointer
keep (GPtrArray *memory, gpointer allocation)
{
  g_ptr_array_add (memory, allocation);
  return allocation;
}

static void
store_elements (const cJSON *array, DLTensor *tensor, gsize i)
{
  gpointer data = (guint8 *) tensor->data + tensor->byte_offset;
  for (const cJSON *item = array->child; item != NULL; item = item->next, i++)
    if (tensor->dtype.code == kDLFloat)
      ((float *) data)[i] = (float) item->valuedouble;
    else if (tensor->dtype.bits == 64)
      ((gint64 *) data)[i] = item->valueint;
    else
      ((gint32 *) data)[i] = item->valueint;
}

/* Gives NULL for a NULL @array. */
static DLTensor *
make_tensor (const cJSON *array, DLDataType dtype, int ndim, GPtrArray *memory)
{
  if (array == NULL)
    return NULL;

  int64_t length = cJSON_GetArraySize (array);
  int64_t width = ndim == 2 ? cJSON_GetArraySize (array->child) : 1;
  int64_t *sizes = keep (memory, g_memdup2 ((int64_t[]){ length, width, width, 1 }, 32));
  DLTensor *tensor = keep (memory, g_new (DLTensor, 1));
  *tensor = (DLTensor){
    .device = { kDLCPU, 0 },
    .ndim = ndim,
    .dtype = dtype,
    .shape = sizes,
    .strides = random_up_to (1) ? sizes + 2 : NULL,
    .byte_offset = random_up_to (2) * 8,
  };
  if (length * width == 0)
    return tensor;

  tensor->data = keep (memory, g_malloc (tensor->byte_offset + length * width * dtype.bits / 8));
  if (ndim == 1)
    store_elements (array, tensor, 0);
  for (int row = 0; ndim == 2 && row < length; row++)
    store_elements (cJSON_GetArrayItem (array, row), tensor, row * width);
  return tensor;
}

static DLTensor *
make_integers (const cJSON *record, const char *name, int ndim, GPtrArray *memory)
{
  return make_tensor (json_get (record, name), random_up_to (1) ? RW_DTYPE_INT32 : RW_DTYPE_INT64,
                      ndim, memory);
}

RwKeyedJaggedTensor *
record_to_kjt (const cJSON *record)
{
  GPtrArray *memory = g_ptr_array_new_with_free_func (g_free);
  const cJSON *strides = json_get (record, "stride_per_key");
  const cJSON *inverse_keys = json_get (record, "inverse_keys");
  g_autofree const char **names = json_to_names (json_get (record, "keys"));
  g_autofree const char **inverse_names = inverse_keys ? json_to_names (inverse_keys) : NULL;
  g_autofree gsize *stride_per_key = strides ? json_to_sizes (strides) : NULL;

  RwKjtParts parts = {
    .size = sizeof (RwKjtParts),
    .keys = names,
    .n_keys = json_get_length (json_get (record, "keys")),
    .stride_per_key = stride_per_key,
    .inverse_keys = inverse_names,
    .n_inverse_keys = json_get_length (inverse_keys),
    .owner = memory,
    .release = (GDestroyNotify) g_ptr_array_unref,
  };
  gsize form = random_up_to (2);
  parts.values = make_integers (record, "values", 1, memory);
  parts.lengths = form != 0 ? make_integers (record, "lengths", 1, memory) : NULL;
  parts.offsets = form != 1 ? make_integers (record, "offsets", 1, memory) : NULL;
  parts.weights = make_tensor (json_get (record, "weights"), RW_DTYPE_FP32, 1, memory);
  parts.inverse_indices = make_integers (record, "inverse_indices", 2, memory);

  GError *error = NULL;
  RwKeyedJaggedTensor *kjt = rw_kjt_new (&parts, &error);
  REQUIRE_OK (kjt, error);
  return kjt;
}

void
check_json (const cJSON *actual, const cJSON *expected, const char *file, int line)
{
  gboolean is_equal = cJSON_Compare (actual, expected, TRUE);
  g_autofree char *actual_text = is_equal ? NULL : cJSON_PrintUnformatted (actual);
  g_autofree char *expected_text = is_equal ? NULL : cJSON_PrintUnformatted (expected);
  rw_test_check (is_equal, file, line, "%s is not %s", actual_text, expected_text);
}

void
check_kjt (const RwKeyedJaggedTensor *kjt, const cJSON *record, const char *file, int line)
{
  g_autoptr (cJSON) actual = record_from_kjt (kjt);
  check_json (actual, record, file, line);
}

void
check_kjt_text (const RwKeyedJaggedTensor *kjt, const char *text, const char *file, int line)
{
  g_autoptr (cJSON) record = json_parse (text);
  check_kjt (kjt, record, file, line);
}

Matrix *
matrix_new (DLDataType dtype, gsize n_rows, gsize n_columns)
{
  gsize value_size = dtype.bits / 8, stride = n_columns + random_up_to (1) * random_up_to (5);
  gsize byte_offset = random_up_to (3) * value_size;
  Matrix model = {
    .tensor = { .device = { kDLCPU, 0 }, .ndim = 2, .dtype = dtype, .byte_offset = byte_offset },
    .shape = { (int64_t) n_rows, (int64_t) n_columns },
    .strides = { (int64_t) stride, 1 },
    .size = byte_offset + (n_rows > 0 ? (n_rows - 1) * stride + n_columns : 0) * value_size,
  };
  model.size = MAX (model.size, 1);

  g_autofree guint8 *bytes = g_malloc (model.size);
  for (gsize i = 0; i < model.size; i++)
    bytes[i] = random_up_to (255);
  model.tensor.data = bytes;
  return matrix_copy (&model);
}

Matrix *
matrix_copy (const Matrix *self)
{
  Matrix *copy = g_memdup2 (self, sizeof (Matrix));
  copy->tensor.data = g_memdup2 (self->tensor.data, self->size);
  copy->tensor.shape = copy->shape;
  copy->tensor.strides = copy->strides;
  return copy;
}

void
matrix_free (gpointer self)
{
  g_free (((Matrix *) self)->tensor.data);
  g_free (self);
}

guint8 *
matrix_at (const Matrix *self, gsize row, gsize column)
{
  return (guint8 *) self->tensor.data + self->tensor.byte_offset
         + (row * self->strides[0] + column) * self->tensor.dtype.bits / 8;
}

gboolean
matrix_equal (const Matrix *a, const Matrix *b)
{
  return a->size == b->size && memcmp (a->tensor.data, b->tensor.data, a->size) == 0;
}
