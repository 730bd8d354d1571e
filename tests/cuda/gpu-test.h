/* What the CUDA tests share. It works with the driver's double and with a real driver. */
#pragma once

#include "tests/runtime/matrices.h"
#include "tests/runtime/random-model.h"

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
RwKeyedTensor *new_output_on (RwModel *model, gsize batch_size, const RwDevice *device);

/* Writes over the start of an array on the current GPU, and waits. */
void overwrite (const DLTensor *array, gconstpointer data, gsize size);

/* Returns: whether @predicate gives TRUE in a child of fork, which neither crashes nor hangs. */
gboolean holds_in_child (gboolean (*predicate) (gpointer), gpointer data);
