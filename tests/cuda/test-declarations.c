/* recwire's own declarations of the driver API are cuda.h's. */
#include "runtime/cuda/rw-driver.h"
#include "tests/support/rw-test.h"

#include <cuda.h>
#include <cudaTypedefs.h>

/* CUDA 13's cuda.h declares only its successor, which drivers before 12.3 lack. */
extern __typeof__ (*(PFN_cuStreamGetCaptureInfo_v11030) NULL) cuStreamGetCaptureInfo_v2;

/* cuda.h turns a call's plain name into its symbol's by a macro, which G_STRINGIFY expands. */
static void
calls_have_the_same_types_and_symbols (void)
{
#define CHECK_CALL(name, suffix, ...)                                                            \
  CHECK_MSG (__builtin_types_compatible_p (__typeof__ (&cu##name), __typeof__ (rw_driver.name)), \
             "cu%s has another type", #name);                                                    \
  CHECK_STR ("cu" #name suffix, G_STRINGIFY (cu##name));

  RW_DRIVER_CALLS (CHECK_CALL)
}

static void
constants_have_the_same_values (void)
{
#define CHECK_CONSTANT(name, value) CHECK_INT (RW_##name, name);

  RW_DRIVER_CONSTANTS (CHECK_CONSTANT)
}

RW_TEST_MAIN (RW_TEST (calls_have_the_same_types_and_symbols),
              RW_TEST (constants_have_the_same_values))
