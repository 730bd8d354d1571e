#include "tests/fuzz/fuzz.h"

#include <glib/gstdio.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Of processor time, which a busy machine does not stretch. Inputs take milliseconds. */
#define MAX_SECONDS 10

int LLVMFuzzerTestOneInput (const guint8 *data, size_t size);

static FILE *real_stderr;
static GString *printed;

void
fuzz_fail (const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *message = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  fprintf (real_stderr, "%sFAILED: %s\n", printed->str, message);
  abort ();
}

static gboolean
is_printable (const char *text)
{
  for (const char *p = text; *p != '\0'; p++)
    if (g_ascii_iscntrl (*p))
      return FALSE;
  return g_utf8_validate (text, -1, NULL);
}

void
fuzz_take_error (GError **error, const char *place)
{
  if (*error == NULL)
    fuzz_fail ("%s: no error is set", place);

  const char *message = (*error)->message;
  if ((*error)->domain != RW_ERROR || *message == '\0' || !is_printable (message))
    fuzz_fail ("%s: not one printable line in RW_ERROR: %s", place, message);
  g_clear_error (error);
}

char *
fuzz_take_printed (void)
{
  char *text = g_strdup (printed->str);
  g_string_truncate (printed, 0);
  return text;
}

const char *
fuzz_write_file (const char *name, GBytes *contents)
{
  gsize size;
  const char *data = g_bytes_get_data (contents, &size);
  GError *error = NULL;
  g_unlink (name); /* the old one may still be mapped */
  EXPECT_OK (g_file_set_contents_full (name, size > 0 ? data : "", (gssize) size,
                                       G_FILE_SET_CONTENTS_NONE, 0600, &error),
             error);
  return name;
}

GBytes *
fuzz_read_file (const char *path)
{
  char *data;
  gsize size;
  GError *error = NULL;
  EXPECT_OK (g_file_get_contents (path, &data, &size, &error), error);
  return g_bytes_new_take (data, size);
}

static ssize_t
keep_printed (G_GNUC_UNUSED void *cookie, const char *data, size_t size)
{
  g_string_append_len (printed, data, (gssize) size);
  return (ssize_t) size;
}

static void
refuse_log (G_GNUC_UNUSED const char *domain, G_GNUC_UNUSED GLogLevelFlags level,
            const char *message, G_GNUC_UNUSED gpointer user_data)
{
  fuzz_fail ("logged: %s", message);
}

static void
set_up (void)
{
  printed = g_string_new (NULL);
  real_stderr = stderr;
  stdout = stderr = fopencookie (NULL, "w", (cookie_io_functions_t){ .write = keep_printed });
  setvbuf (stderr, NULL, _IONBF, 0);
  g_log_set_default_handler (refuse_log, NULL);

  const char *scratch = g_getenv ("RECWIRE_FUZZ_SCRATCH");
  if (scratch == NULL || g_chdir (scratch) != 0)
    fuzz_fail ("RECWIRE_FUZZ_SCRATCH names no folder; run this with ./dev fuzz");
  fuzz_set_up ();
}

int
LLVMFuzzerTestOneInput (const guint8 *data, size_t size)
{
  if (printed == NULL)
    set_up ();

  clock_t start = clock ();
  g_autoptr (GBytes) input = g_bytes_new_static (data, size);
  fuzz_one (input);
  EXPECT (printed->len == 0);
  EXPECT (clock () - start < MAX_SECONDS * CLOCKS_PER_SEC);
  return 0;
}
