/* A borrowed matrix, and the memory that it lies in. */
#pragma once

#include "kernels/rw-rows.h"

#include <dlpack/dlpack.h>
#include <glib.h>

/* Wherever a GPU's id is asked for, this stands for the host. */
#define RW_HOST (-1)

/* A matrix of fp32, fp16 or bf16. */
typedef struct
{
  guint8 *data; /* never NULL */
  gsize n_rows, n_columns;
  gsize stride; /* bytes from row to row */
  RwRowFormat format;
  DLDevice device; /* left at zero, it is the host */
} RwMatrix;

/* Gives RW_HOST for any device that is not a GPU. */
static inline int
rw_gpu_from_dl_device (DLDevice device)
{
  return device.device_type == kDLCUDA && device.device_id >= 0 ? device.device_id : RW_HOST;
}

static inline DLDevice
rw_gpu_to_dl_device (int gpu)
{
  return gpu != RW_HOST ? (DLDevice){ kDLCUDA, gpu } : (DLDevice){ kDLCPU, 0 };
}

static inline int
rw_matrix_get_gpu (const RwMatrix *self)
{
  return rw_gpu_from_dl_device (self->device);
}

static inline gsize
rw_matrix_get_value_size (const RwMatrix *self)
{
  return self->format == RW_ROW_FP32 ? 4 : 2;
}
