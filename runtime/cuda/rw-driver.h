/* The part of CUDA's driver API that recwire calls.
 *
 * It is declared here so that the runtime builds without the toolkit, and loaded at run time so
 * that it starts without a driver. tests/cuda/test-declarations.c holds every line against cuda.h.
 */
#pragma once

#include <glib.h>

typedef unsigned RwCuResult;
typedef unsigned long long RwCuAddress;
typedef struct CUctx_st *RwCuContext;
typedef struct CUmod_st *RwCuModule;
typedef struct CUfunc_st *RwCuFunction;
typedef struct CUstream_st *RwCuStream; /* NULL is the legacy default stream */
typedef struct CUevent_st *RwCuEvent;
typedef struct CUgraph_st *RwCuGraph;
typedef struct CUgraphNode_st *RwCuGraphNode;
typedef struct CUuserObject_st *RwCuUserObject;

/* X (cuda.h's name, value) */
#define RW_DRIVER_CONSTANTS(X)                         \
  X (CUDA_SUCCESS, 0)                                  \
  X (CUDA_ERROR_OUT_OF_MEMORY, 2)                      \
  X (CUDA_ERROR_NOT_INITIALIZED, 3)                    \
  X (CUDA_ERROR_NOT_READY, 600)                        \
  X (CU_COMPUTEMODE_PROHIBITED, 2)                     \
  X (CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, 20)             \
  X (CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
  X (CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76) \
  X (CU_EVENT_DISABLE_TIMING, 2)                       \
  X (CU_GRAPH_USER_OBJECT_MOVE, 1)                     \
  X (CU_MEMHOSTALLOC_PORTABLE, 1)                      \
  X (CU_STREAM_CAPTURE_MODE_RELAXED, 2)                \
  X (CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, 1)           \
  X (CU_STREAM_CAPTURE_STATUS_NONE, 0)                 \
  X (CU_STREAM_NON_BLOCKING, 1)                        \
  X (CU_USER_OBJECT_NO_DESTRUCTOR_SYNC, 1)

/* X (name after "cu", the suffix of its symbol, parameters...) */
/* clang-format off */
#define RW_DRIVER_CALLS(X)                                                                   \
  X (CtxPopCurrent, "_v2", RwCuContext *)                                                    \
  X (CtxPushCurrent, "_v2", RwCuContext)                                                     \
  X (CtxSynchronize, "", void)                                                               \
  X (DeviceGet, "", int *, int)                                                              \
  X (DeviceGetAttribute, "", int *, unsigned, int)                                           \
  X (DeviceGetCount, "", int *)                                                              \
  X (DeviceGetName, "", char *, int, int)                                                    \
  X (DevicePrimaryCtxRelease, "_v2", int)                                                    \
  X (DevicePrimaryCtxRetain, "", RwCuContext *, int)                                         \
  X (DeviceTotalMem, "_v2", size_t *, int)                                                   \
  X (DriverGetVersion, "", int *)                                                            \
  X (EventCreate, "", RwCuEvent *, unsigned)                                                 \
  X (EventDestroy, "_v2", RwCuEvent)                                                         \
  X (EventQuery, "", RwCuEvent)                                                              \
  X (EventRecord, "", RwCuEvent, RwCuStream)                                                 \
  X (EventSynchronize, "", RwCuEvent)                                                        \
  X (GetErrorName, "", RwCuResult, const char **)                                            \
  X (GetErrorString, "", RwCuResult, const char **)                                          \
  X (GraphRetainUserObject, "", RwCuGraph, RwCuUserObject, unsigned, unsigned)               \
  X (Init, "", unsigned)                                                                     \
  X (LaunchKernel, "", RwCuFunction, unsigned, unsigned, unsigned, unsigned, unsigned,       \
     unsigned, unsigned, RwCuStream, void **, void **)                                       \
  X (MemAlloc, "_v2", RwCuAddress *, size_t)                                                 \
  X (MemFree, "_v2", RwCuAddress)                                                            \
  X (MemFreeHost, "", void *)                                                                \
  X (MemGetInfo, "_v2", size_t *, size_t *)                                                  \
  X (MemHostAlloc, "", void **, size_t, unsigned)                                            \
  X (MemcpyDtoHAsync, "_v2", void *, RwCuAddress, size_t, RwCuStream)                        \
  X (MemcpyHtoDAsync, "_v2", RwCuAddress, const void *, size_t, RwCuStream)                  \
  X (MemsetD8Async, "", RwCuAddress, unsigned char, size_t, RwCuStream)                      \
  X (ModuleGetFunction, "", RwCuFunction *, RwCuModule, const char *)                        \
  X (ModuleLoadData, "", RwCuModule *, const void *)                                         \
  X (ModuleUnload, "", RwCuModule)                                                           \
  X (StreamCreate, "", RwCuStream *, unsigned)                                               \
  X (StreamDestroy, "_v2", RwCuStream)                                                       \
  X (StreamGetCaptureInfo_v2, "", RwCuStream, unsigned *, guint64 *, RwCuGraph *,            \
     const RwCuGraphNode **, size_t *)                                                       \
  X (StreamIsCapturing, "", RwCuStream, unsigned *)                                          \
  X (StreamSynchronize, "", RwCuStream)                                                      \
  X (StreamWaitEvent, "", RwCuStream, RwCuEvent, unsigned)                                   \
  X (ThreadExchangeStreamCaptureMode, "", unsigned *)                                        \
  X (UserObjectCreate, "", RwCuUserObject *, void *, void (*) (void *), unsigned, unsigned)  \
  X (UserObjectRelease, "", RwCuUserObject, unsigned)
/* clang-format on */

#define RW_DRIVER_ENUMERATOR(name, value) RW_##name = (value),
enum
{
  RW_DRIVER_CONSTANTS (RW_DRIVER_ENUMERATOR)
};

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a name */
#define RW_DRIVER_MEMBER(name, suffix, ...) RwCuResult (*name) (__VA_ARGS__);
typedef struct
{
  RW_DRIVER_CALLS (RW_DRIVER_MEMBER)
} RwDriver;

/* Filled by rw_driver_load(). In a child of fork, every call then fails without reaching the
 * driver. */
extern RwDriver rw_driver;

/* Loads and initialises the driver, which must be of CUDA @least_major or newer. Call it once. */
gboolean rw_driver_load (int least_major, GError **error);

/* Fails in a child that was forked after rw_driver_load(). It takes no lock. */
gboolean rw_driver_check_process (GError **error);

gboolean rw_driver_check (RwCuResult result, const char *call, GError **error);

/* Makes a call, and gives whether it succeeded: `RW_CU (error, StreamSynchronize, stream)`. */
#define RW_CU(error, name, ...) rw_driver_check (rw_driver.name (__VA_ARGS__), "cu" #name, error)
