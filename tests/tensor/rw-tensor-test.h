/* What the tensor tests share: a plain model of a batch, and matrices with guarded gaps. */
#pragma once

#include "tests/support/rw-test.h"

#include <cJSON.h>
#include <recwire/rw-kjt.h>
#include <recwire/rw-permute.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC (cJSON, cJSON_Delete)

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define SIZES(...) ((const gsize[]){ __VA_ARGS__ })
#define INT32S(...) \
  RW_TENSOR (((gint32[]){ __VA_ARGS__ }), G_N_ELEMENTS (((gint32[]){ __VA_ARGS__ })))
#define INT64S(...) \
  RW_TENSOR (((gint64[]){ __VA_ARGS__ }), G_N_ELEMENTS (((gint64[]){ __VA_ARGS__ })))

/* rw_kjt_new() on the listed members of RwKjtParts. */
#define NEW_KJT(error, ...) \
  rw_kjt_new (&(RwKjtParts){ .size = sizeof (RwKjtParts), __VA_ARGS__ }, error)

/* A number from 0 to @most. */
gsize random_up_to (gsize most);

/* An element of a compact int32, int64 or fp32 tensor. */
double get_element (const DLTensor *tensor, gsize i);

/* Parses JSON in which ' stands for ". */
cJSON *json_parse (const char *text);
cJSON *json_read_fixture (const char *name);
cJSON *json_get (const cJSON *object, const char *name);
gsize json_get_length (const cJSON *array);

/* These give arrays for g_free(). The names are borrowed, and end with NULL. */
gsize *json_to_sizes (const cJSON *array);
const char **json_to_names (const cJSON *array);

/* A record is a batch as the fixtures hold it: `keys`, `lengths`, `offsets`, `values`, and if it
 * has them `weights`, `stride_per_key`, `inverse_keys` and `inverse_indices`. */
cJSON *record_from_kjt (const RwKeyedJaggedTensor *kjt);

/* Picks integer widths at random, and lengths, offsets or both. The result owns its arrays, each an
 * allocation of its exact size, so that AddressSanitizer sees any stray access. */
RwKeyedJaggedTensor *record_to_kjt (const cJSON *record);

#define CHECK_JSON(actual, expected) check_json (actual, expected, __FILE__, __LINE__)
#define CHECK_KJT(kjt, record) check_kjt (kjt, record, __FILE__, __LINE__)
#define CHECK_KJT_TEXT(kjt, text) check_kjt_text (kjt, text, __FILE__, __LINE__)
void check_json (const cJSON *actual, const cJSON *expected, const char *file, int line);
void check_kjt (const RwKeyedJaggedTensor *kjt, const cJSON *record, const char *file, int line);
void check_kjt_text (const RwKeyedJaggedTensor *kjt, const char *text, const char *file, int line);

/* A matrix of random bits, with a random byte offset and a random gap between rows. */
typedef struct
{
  DLTensor tensor;
  int64_t shape[2], strides[2];
  gsize size; /* of the allocation at tensor.data */
} Matrix;

Matrix *matrix_new (DLDataType dtype, gsize n_rows, gsize n_columns);
Matrix *matrix_copy (const Matrix *self);
void matrix_free (gpointer self);
guint8 *matrix_at (const Matrix *self, gsize row, gsize column);

/* Compares the gaps too. */
gboolean matrix_equal (const Matrix *a, const Matrix *b);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Matrix, matrix_free)
