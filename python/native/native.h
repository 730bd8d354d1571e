/* What the files of recwire._native share. They use the public C API alone. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <recwire/recwire.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PyObject, Py_DecRef)

#define METHOD(name, function, flags)                             \
  {                                                               \
    name, (PyCFunction) (void (*) (void)) (function), flags, NULL \
  }

/* values.c. A function here that fails has raised an exception. */

/* Raises the exception for @error, unless a callback has already raised its own. Gives NULL. */
PyObject *raise_error (const GError *error);

static inline PyObject *
none_or_error (gboolean ok, const GError *error)
{
  return ok ? Py_NewRef (Py_None) : raise_error (error);
}

/* An "O&" converter, from a str or None. */
typedef struct
{
  const RwDevice *given; /* nullable */
  RwDevice storage;
} OptionalDevice;
int convert_device (PyObject *object, void *device);

/* Sets @bounds, to NULL for None, from the JSON of a Bounds. */
gboolean read_bounds (PyObject *json, RwArena *arena, const RwBounds **bounds);

/* Returns: (transfer container): the strings of a tuple, which holds them, ending with NULL. */
const char **read_names (PyObject *tuple, const char *what);

/* Returns: (transfer full): the non-negative integers of a tuple. */
gsize *read_sizes (PyObject *tuple);

/* Takes @bytes. If that is NULL, raises @error. */
PyObject *take_bytes (GBytes *bytes, const GError *error);

/* Appends @item, which it takes; NULL is a failure. */
gboolean append_new (PyObject *list, PyObject *item);

/* array.c */

/* Only a padded jagged output has three. */
#define MAX_DIMS 3

typedef struct
{
  PyObject_HEAD DLTensor tensor; /* in CPU or CUDA memory, with strides and no byte_offset */
  int64_t shape[MAX_DIMS], strides[MAX_DIMS];
  Py_ssize_t buffer_shape[MAX_DIMS], buffer_strides[MAX_DIMS];
  gboolean is_read_only;
  gboolean is_copy; /* of what was borrowed, which writing would not reach */
  gpointer owner;
  GDestroyNotify release; /* called with the GIL held */
  PyObject *origin;       /* nullable: on a GPU, an Origin of _gpu.py, which views share */
} Array;

static inline void
array_unref (Array *self)
{
  Py_DECREF (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Array, array_unref)

extern PyTypeObject array_type;

static inline gboolean
is_on_gpu (const DLTensor *tensor)
{
  return tensor->device.device_type == kDLCUDA;
}

#define DIMENSIONS_MESSAGE "it has %d dimensions, not one or two"
#define NO_MEMORY_MESSAGE "it has a shape, but no memory"

/* Gives G_MAXSIZE if there are more. */
gsize count_items (const DLTensor *tensor);

/* An Array over the elements of @tensor. @release is called on @owner on failure too. */
Array *array_new (const DLTensor *tensor, gboolean is_read_only, gpointer owner,
                  GDestroyNotify release);

/* The values of @tensor, which it references. */
Array *array_from_keyed_tensor (RwKeyedTensor *tensor, gboolean is_read_only);

/* A buffer that holds no reference, for copying elements of any type. */
Py_buffer array_view_bytes (Array *self);

/* Drops a reference to a PyObject, from any thread. */
void release_object (gpointer object);

/* An element type, as NumPy and the buffer protocol name it. */
typedef struct
{
  const char *name, *format; /* bfloat16 has no format */
  DLDataType dtype;
} ElementType;
extern const ElementType element_types[]; /* ends with a NULL name */

/* Returns: (nullable): the type that NumPy calls @name. Raises nothing. */
const ElementType *find_named_type (const char *name);

/* Returns: (nullable) */
const ElementType *find_element_type (DLDataType dtype);

/* pickle.c */

/* Array.__reduce__(), and the class method that it names. */
PyObject *array_reduce (Array *array, PyObject *unused);
PyObject *array_restore (PyObject *type, PyObject *args);

/* borrow.c */

/* A vector or a matrix over the CPU memory of any object that has a buffer or __dlpack__. */
Array *borrow (PyObject *object, const char *what);

/* Whether @object is an Array on a GPU. _gpu.py makes those, and orders them on a stream. */
gboolean is_gpu_array (PyObject *object);

/* As borrow(), but it takes such an Array too. */
Array *borrow_anywhere (PyObject *object, const char *what);

/* Borrows a tuple of arrays, by one of those two, into a new one whose items ARRAY_AT() reads. */
PyObject *borrow_all (PyObject *tuple, Array *(*borrow_one) (PyObject *, const char *),
                      const char *what, gboolean to_write);
#define ARRAY_AT(tuple, index) ((Array *) PyTuple_GET_ITEM (tuple, index))

/* Returns: (transfer full): the tensors of what borrow_all() gave. */
DLTensor *list_tensors (PyObject *arrays);

/* convert.c */

/* Compact arrays with memory of their own: one that is unset and has @model's shape, and a copy. */
Array *array_new_like (const DLTensor *model, DLDataType dtype);
Array *array_copy (const Array *self);

/* A compact copy as int64 or float32, which fails if a value would change. */
Array *array_convert (const Array *self, const ElementType *type, const char *what);

/* As borrow(), but compact, and int32 or int64, or float32. They copy only if they must. */
Array *borrow_integers (PyObject *object, const char *what);
Array *borrow_floats (PyObject *object, const char *what);

/* batch.c */

/* Checks and borrows the parts of a KeyedJaggedTensor: see _Parts in _native.pyi. */
RwKeyedJaggedTensor *batch_from_parts (PyObject *parts, gboolean may_be_on_gpu);

/* gpu.c */

/* An "O&" converter, from a stream's handle or None. */
typedef struct
{
  gboolean is_given;
  gpointer handle;
} OptionalStream;
int convert_stream (PyObject *object, void *stream);

/* Calls the function @name of _gpu.py with @arguments, which it takes, and gives its Array. */
Array *call_gpu_module (const char *name, PyObject *arguments);

extern PyTypeObject fence_type;

/* jagged.c */

/* The lengths of one feature's bags, as int64 of their own. */
Array *copy_bag_lengths (RwKeyedJaggedTensor *batch, const char *feature);

/* model.c and context.c */

typedef struct
{
  PyObject_HEAD RwModel *model;
} Model;

extern PyTypeObject model_type, context_type;

/* The module's functions, by file. */
extern PyMethodDef arrow_functions[], borrow_functions[], batch_functions[], gpu_functions[],
    jagged_functions[], permute_functions[], model_functions[], file_functions[], shard_functions[];
