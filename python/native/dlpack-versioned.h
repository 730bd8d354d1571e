/* DLPack 1.0's versioned capsule, which can mark an array read-only. Older headers lack it. */
#pragma once

#include <dlpack/dlpack.h>

#define LEGACY_CAPSULE "dltensor"
#define VERSIONED_CAPSULE "dltensor_versioned"

#define VERSIONED_MAJOR 1
#define VERSIONED_READ_ONLY 1
#define VERSIONED_IS_COPIED 2

typedef struct VersionedTensor
{
  uint32_t major, minor;
  void *context;
  void (*deleter) (struct VersionedTensor *self);
  uint64_t flags;
  DLTensor tensor;
} VersionedTensor;
