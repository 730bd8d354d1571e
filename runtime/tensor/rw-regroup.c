/* TorchRec's regroup, which names blocks by key. */
#include "runtime/base/rw-memory.h"
#include "runtime/base/rw-names.h"
#include "runtime/tensor/rw-operands.h"
#include "runtime/wire/rw-fail.h"

#include <recwire/rw-permute.h>

/* Where a key's block lies. */
typedef struct
{
  gsize input, column, width;
  gsize other_input; /* an earlier input that has the key too; else the same as @input */
} Source;

/* The groups, with their keys resolved. */
typedef struct
{
  Source *sources;
  GHashTable *source_by_key;
  RwColumnCopy *copies;
  gsize n_copies;
} Regrouping;

static void
regrouping_clear (Regrouping *self)
{
  g_free (self->sources);
  g_clear_pointer (&self->source_by_key, g_hash_table_unref);
  g_free (self->copies);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Regrouping, regrouping_clear)

static gboolean
index_inputs (Regrouping *self, const RwKeyedTensor *const *inputs, gsize n_inputs, GError **error)
{
  gsize n_keys = 0;
  for (gsize i = 0; i < n_inputs; i++)
    n_keys += rw_keyed_tensor_get_n_keys (inputs[i]);
  self->sources = rw_try_allocate (n_keys, sizeof (Source), error);
  if (self->sources == NULL)
    return FALSE;

  self->source_by_key = g_hash_table_new (g_str_hash, g_str_equal);
  Source *source = self->sources;
  for (gsize i = 0; i < n_inputs; i++)
    for (gsize key = 0; key < rw_keyed_tensor_get_n_keys (inputs[i]); key++)
      {
        const char *name = rw_keyed_tensor_get_key (inputs[i], key);
        const Source *earlier = g_hash_table_lookup (self->source_by_key, name);
        *source = (Source){
          .input = i,
          .column = rw_keyed_tensor_get_offset (inputs[i], key),
          .width = rw_keyed_tensor_get_length (inputs[i], key),
          .other_input = earlier != NULL ? earlier->other_input : i,
        };
        g_hash_table_insert (self->source_by_key, (gpointer) name, source++);
      }
  return TRUE;
}

static const Source *
find_source (const Regrouping *self, const char *name, GError **error)
{
  const Source *source = g_hash_table_lookup (self->source_by_key, name);
  if (source == NULL)
    {
      g_autofree char *hint = rw_names_hint (self->source_by_key, name);
      return rw_fail_null (error, RW_ERROR_NOT_FOUND, "no input has the key '%s'%s", name, hint);
    }

  if (source->other_input != source->input)
    return rw_fail_null (error, RW_ERROR_INVALID,
                         "the key '%s' is ambiguous: inputs %zu and %zu both have it", name,
                         source->other_input, source->input);
  return source;
}

static gboolean
add_group (Regrouping *self, const char *const *keys, gsize group, gsize *width, GError **error)
{
  *width = 0;
  for (; *keys != NULL; keys++)
    {
      const Source *source = find_source (self, *keys, error);
      if (source == NULL)
        return FALSE;

      self->copies[self->n_copies++]
          = (RwColumnCopy){ source->input, group, source->column, *width, source->width };
      if (!g_size_checked_add (width, *width, source->width))
        return rw_fail (error, RW_ERROR_LIMIT, "the sum of the keys' lengths overflows");
    }
  return TRUE;
}

static gboolean
regrouping_init (Regrouping *self, const RwKeyedTensor *const *inputs, gsize n_inputs,
                 const char *const *const *groups, gsize n_groups, gsize *widths, GError **error)
{
  gsize n_copies = 0;
  for (gsize group = 0; group < n_groups; group++)
    n_copies += g_strv_length ((char **) groups[group]);
  self->copies = rw_try_allocate (n_copies, sizeof (RwColumnCopy), error);
  if (self->copies == NULL || !index_inputs (self, inputs, n_inputs, error))
    return FALSE;

  for (gsize group = 0; group < n_groups; group++)
    if (!add_group (self, groups[group], group, &widths[group], error))
      return rw_fail_in (error, "group %zu: ", group);
  return TRUE;
}

gboolean
rw_regroup_get_widths (const RwKeyedTensor *const *inputs, gsize n_inputs,
                       const char *const *const *groups, gsize n_groups, gsize *widths,
                       GError **error)
{
  g_return_val_if_fail (inputs != NULL || n_inputs == 0, FALSE);
  g_return_val_if_fail ((groups != NULL && widths != NULL) || n_groups == 0, FALSE);

  g_auto (Regrouping) regrouping = { 0 };
  return regrouping_init (&regrouping, inputs, n_inputs, groups, n_groups, widths, error);
}

static gboolean
init_operands (RwOperands *operands, const RwKeyedTensor *const *inputs, gsize n_inputs,
               const DLTensor *const *outputs, gsize n_outputs, GError **error)
{
  g_autofree const DLTensor **values = rw_try_allocate (n_inputs, sizeof (DLTensor *), error);
  if (values == NULL)
    return FALSE;

  for (gsize i = 0; i < n_inputs; i++)
    values[i] = rw_keyed_tensor_get_values (inputs[i]);
  return rw_operands_init (operands, values, n_inputs, outputs, n_outputs, error);
}

static gboolean
regroup (const RwKeyedTensor *const *inputs, gsize n_inputs, const char *const *const *groups,
         gsize n_groups, const DLTensor *const *outputs, const gpointer *stream, GError **error)
{
  g_return_val_if_fail (inputs != NULL || n_inputs == 0, FALSE);
  g_return_val_if_fail ((groups != NULL && outputs != NULL) || n_groups == 0, FALSE);

  g_auto (Regrouping) regrouping = { 0 };
  g_auto (RwOperands) operands = { .stream = stream };
  g_autofree gsize *widths = rw_try_allocate (n_groups, sizeof (gsize), error);
  if (widths == NULL
      || !regrouping_init (&regrouping, inputs, n_inputs, groups, n_groups, widths, error)
      || !init_operands (&operands, inputs, n_inputs, outputs, n_groups, error))
    return FALSE;

  for (gsize group = 0; group < n_groups; group++)
    if (widths[group] != operands.outputs[group].n_columns)
      return rw_fail (error, RW_ERROR_SHAPE, "group %zu takes %zu columns, but its output has %zu",
                      group, widths[group], operands.outputs[group].n_columns);
  return rw_operands_copy (&operands, regrouping.copies, regrouping.n_copies, error);
}

gboolean
rw_regroup (const RwKeyedTensor *const *inputs, gsize n_inputs, const char *const *const *groups,
            gsize n_groups, const DLTensor *const *outputs, GError **error)
{
  return regroup (inputs, n_inputs, groups, n_groups, outputs, NULL, error);
}

gboolean
rw_regroup_on_stream (const RwKeyedTensor *const *inputs, gsize n_inputs,
                      const char *const *const *groups, gsize n_groups,
                      const DLTensor *const *outputs, gpointer stream, GError **error)
{
  return regroup (inputs, n_inputs, groups, n_groups, outputs, &stream, error);
}
