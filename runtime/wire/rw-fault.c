#include "runtime/wire/rw-fault.h"

#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-text.h"

#include <string.h>

#define LONGEST_PATH 160 /* characters */

void
rw_fault_set (RwFault *self, RwError code, const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  self->cause = g_error_new_valist (RW_ERROR, (int) code, format, arguments);
  va_end (arguments);
  rw_error_make_printable (&self->cause);
}

void
rw_fault_add_step (RwFault *self, const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *step = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  if (self->path == NULL)
    self->path = g_string_new (NULL);
  g_string_prepend (self->path, step);
}

void
rw_fault_add_key (RwFault *self, const char *key, gsize length)
{
  g_autofree char *quoted = rw_text_quote (key, length);
  rw_fault_add_step (self, "[%s]", quoted);
}

static void
shorten_path (GString *path)
{
  glong length = g_utf8_strlen (path->str, -1);
  if (length <= LONGEST_PATH)
    return;

  gssize from = g_utf8_offset_to_pointer (path->str, LONGEST_PATH / 2) - path->str;
  gssize to = g_utf8_offset_to_pointer (path->str, length - LONGEST_PATH / 2) - path->str;
  g_string_erase (path, from, to - from);
  g_string_insert (path, from, " ... ");
}

void
rw_fault_propagate (RwFault *self, GError **error)
{
  g_autoptr (GString) path = g_steal_pointer (&self->path);
  if (path != NULL)
    {
      shorten_path (path);
      rw_prefix_error (&self->cause, "%s: ", path->str + (path->str[0] == '.'));
    }
  g_propagate_error (error, g_steal_pointer (&self->cause));
}
