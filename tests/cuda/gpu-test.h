/* What the CUDA tests share. It works with the driver's double and with a real driver. */
#pragma once

#include "tests/runtime/models.h"

#include <cuda.h>

#define CU(call) check_driver_call (call, #call, __FILE__, __LINE__)
void check_driver_call (CUresult result, const char *call, const char *file, int line);

#define GPU(id) (&(const RwDevice){ RW_DEVICE_TYPE_CUDA, id })

/* Counting weights: two 4-row tables, and position weights 1 and 10 for the feature b. */
#define SMALL_MODEL                                                                           \
  MODULE (                                                                                    \
      "recwire.PooledEmbeddingArch",                                                          \
      "'tables': [" TABLE ("t", 4, 1, ", 'feature_names': ['a']") ", " TABLE (                \
          "u", 4, 1,                                                                          \
          ", 'feature_names': ['b']") "], "                                                   \
                                      "'embedding_groups': [{'name': 'g', 'features': ['a', " \
                                      "'b']}], "                                              \
                                      "'feature_processor': {'max_feature_lengths': [['b', 2]]}")

RwModel *open_on (const char *path, const RwDevice *device);
RwModel *open_small_model (const RwDevice *device);

/* A GPU's primary context, made current until the end of the scope, and a stream in it. */
typedef struct
{
  CUdevice device;
  CUstream stream;
} Scope;

Scope scope_enter (int gpu);
void scope_leave (Scope *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Scope, scope_leave)

#define ENTER(name, gpu) G_GNUC_UNUSED g_auto (Scope) (name) = scope_enter (gpu)

/* Each of these gives a new reference. */
RwKeyedJaggedTensor *move_batch (RwKeyedJaggedTensor *batch, const RwDevice *device);
RwKeyedJaggedTensor *new_batch_on (const char *json, const RwDevice *device);
RwKeyedTensor *move_matrix (RwKeyedTensor *matrix, const RwDevice *device);
RwKeyedTensor *new_output_on (RwModel *model, gsize batch_size, const RwDevice *device);

/* Writes over the start of an array on the current GPU, and waits. */
void overwrite (const DLTensor *array, gconstpointer data, gsize size);

/* Returns: an fp32 matrix, wherever it is, as text: "1 2; 3 4". */
char *format_matrix (RwKeyedTensor *matrix);

#define CHECK_MATRIX(matrix, expected)                       \
  do                                                         \
    {                                                        \
      g_autofree char *matrix_text = format_matrix (matrix); \
      CHECK_STR (matrix_text, expected);                     \
    }                                                        \
  while (0)

/* Whether two matrices, wherever they are, hold the same values. @tolerance is for fp32, relative
 * to 1 + a value; unless it is 0, narrower types may differ by a rounding too. */
gboolean matrices_agree (RwKeyedTensor *actual, RwKeyedTensor *expected, double tolerance);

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
