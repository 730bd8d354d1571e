/* Copies of arrays, for those that the library cannot read in place. No value changes. */
#include "native.h"

/* Counts in row-major order. */
static const char *
find_item (const Array *self, gsize index)
{
  const char *data = self->tensor.data;
  Py_ssize_t place = (Py_ssize_t) index;
  for (int i = self->tensor.ndim - 1; i > 0; place /= self->shape[i--])
    data += place % self->shape[i] * self->buffer_strides[i];
  return data + place * self->buffer_strides[0];
}

Array *
array_new_like (const DLTensor *model, DLDataType dtype)
{
  DLTensor tensor = { .ndim = model->ndim, .dtype = dtype, .shape = model->shape };
  if ((tensor.data = g_try_malloc_n (MAX (count_items (model), 1), dtype.bits / 8)) == NULL)
    return (Array *) PyErr_NoMemory ();
  return array_new (&tensor, FALSE, tensor.data, g_free);
}

Array *
array_copy (const Array *self)
{
  Array *copy = array_new_like (&self->tensor, self->tensor.dtype);
  gsize size = self->tensor.dtype.bits / 8, n_items = count_items (&self->tensor);
  for (gsize i = 0; copy != NULL && i < n_items; i++)
    memcpy ((char *) copy->tensor.data + i * size, find_item (self, i), size);
  return copy;
}

static gboolean
is_integer (DLDataType dtype)
{
  return dtype.code == kDLInt || dtype.code == kDLUInt;
}

/* A long double holds every element exactly, on both x86-64 and arm64. */
static long double
read_item (const char *item, DLDataType dtype)
{
  union
  {
    guint64 bits;
    float narrow;
    double wide;
  } value = { 0 };
  memcpy (&value, item, dtype.bits / 8);

  int spare_bits = 64 - dtype.bits;
  if (dtype.code == kDLInt)
    return (gint64) (value.bits << spare_bits) >> spare_bits;
  if (dtype.code == kDLUInt)
    return value.bits;
  if (dtype.code == kDLFloat && dtype.bits == 16)
    return PyFloat_Unpack2 (item, TRUE);
  if (dtype.code == kDLBfloat)
    value.bits <<= 16;
  return dtype.bits == 64 ? value.wide : value.narrow;
}

static gboolean
write_item (Array *self, gsize index, long double value)
{
  if (!is_integer (self->tensor.dtype))
    return (((float *) self->tensor.data)[index] = (float) value) == value || isnan (value);
  if (value > G_MAXINT64)
    return FALSE;
  ((gint64 *) self->tensor.data)[index] = (gint64) value;
  return TRUE;
}

static gboolean
is_compact (const Array *self)
{
  return (guintptr) self->tensor.data % (self->tensor.dtype.bits / 8) == 0
         && self->strides[self->tensor.ndim - 1] == 1
         && (self->tensor.ndim == 1 || self->strides[0] == self->shape[1]);
}

Array *
array_convert (const Array *self, const ElementType *type, const char *what)
{
  g_autoptr (Array) copy = array_new_like (&self->tensor, type->dtype);
  gsize n_items = count_items (&self->tensor);
  for (gsize i = 0; copy != NULL && i < n_items; i++)
    if (!write_item (copy, i, read_item (find_item (self, i), self->tensor.dtype)))
      return (Array *) PyErr_Format (
          PyExc_ValueError,
          "%s: element %zu would change from %s to %s; convert the array yourself", what, i,
          find_element_type (self->tensor.dtype)->name, type->name);
  return g_steal_pointer (&copy);
}

Array *
borrow_integers (PyObject *object, const char *what)
{
  g_autoptr (Array) self = borrow (object, what);
  if (self == NULL || !is_integer (self->tensor.dtype))
    return g_steal_pointer (&self); /* the library refuses it by name */
  if (self->tensor.dtype.code != kDLInt || self->tensor.dtype.bits < 32)
    return array_convert (self, find_named_type ("int64"), what);
  return is_compact (self) ? g_steal_pointer (&self) : array_copy (self);
}

Array *
borrow_floats (PyObject *object, const char *what)
{
  g_autoptr (Array) self = borrow (object, what);
  const ElementType *type = find_named_type ("float32");
  if (self == NULL || (find_element_type (self->tensor.dtype) == type && is_compact (self)))
    return g_steal_pointer (&self);
  return array_convert (self, type, what);
}
