#include "codegen/rw-transcode.h"

#include "runtime/program/rw-program.h"
#include "runtime/wire/rw-protocols.h"

#include <errno.h>
#include <unistd.h>

#define INPUT "standard input"
#define MIB ((gsize) 1 << 20)

static gboolean
transcode_value (const RwTranscoding *self, gconstpointer data, gsize size, GError **error)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  gconstpointer value = rw_decode (self->type, data, size, self->from, &self->limits, arena, error);
  if (value == NULL)
    return FALSE;

  RwLimits limits = self->limits;
  limits.max_bytes = 0;
  g_autoptr (GBytes) output = rw_encode_with_limits (self->type, value, self->to, &limits, error);
  if (output == NULL)
    return FALSE;
  fwrite (g_bytes_get_data (output, NULL), 1, g_bytes_get_size (output), stdout);
  fputs (self->to == RW_PROTOCOL_JSON ? "\n" : "", stdout);
  return TRUE;
}

gboolean
rw_transcode_one (const RwTranscoding *self, GError **error)
{
  RwLimits limits;
  rw_limits_read (&self->limits, &limits);
  g_autoptr (GBytes) input
      = rw_read_stream (stdin, INPUT, (limits.max_bytes + MIB - 1) / MIB * MIB, error);
  return input != NULL
         && (transcode_value (self, g_bytes_get_data (input, NULL), g_bytes_get_size (input), error)
             || rw_fail_in (error, INPUT ": "));
}

typedef struct
{
  GByteArray *pending; /* from the start of the next value */
  guint64 offset;      /* of that, in the input */
  guint64 n_done;
} Stream;

static gboolean
fail_in_value (const Stream *stream, GError **error)
{
  return rw_fail_in (error,
                     INPUT ": value %" G_GUINT64_FORMAT ", from byte %" G_GUINT64_FORMAT ": ",
                     stream->n_done + 1, stream->offset);
}

static gboolean
transcode_pending (const RwTranscoding *self, RwScanner *scanner, Stream *stream, GError **error)
{
  for (gsize used = 0, size;; used += size, stream->offset += size, stream->n_done++)
    {
      const guint8 *data = stream->pending->data + used;
      if (!rw_scanner_scan (scanner, data, stream->pending->len - used, &size, error)
          || (size > 0 && !transcode_value (self, data, size, error)))
        return fail_in_value (stream, error);
      if (size > 0)
        continue;
      if (used > 0)
        g_byte_array_remove_range (stream->pending, 0, used);
      return TRUE;
    }
}

static gboolean
check_nothing_is_left (const RwTranscoding *self, const Stream *stream, GError **error)
{
  for (guint i = 0; i < stream->pending->len; i++)
    if (!rw_protocol_is_text (self->from) || !g_ascii_isspace (stream->pending->data[i]))
      return rw_fail (error, RW_ERROR_MALFORMED, "the input ends inside this value")
             || fail_in_value (stream, error);
  return TRUE;
}

gboolean
rw_transcode_stream (const RwTranscoding *self, GError **error)
{
  g_autoptr (RwScanner) scanner = rw_scanner_new (self->type, self->from, &self->limits);
  g_autoptr (GByteArray) pending = g_byte_array_new ();
  Stream stream = { .pending = pending };

  /* Not fread(), which would wait for a whole block. The program reports a failed write. */
  while (fflush (stdout) == 0 && !ferror (stdout))
    {
      guint8 block[65536];
      gssize count = TEMP_FAILURE_RETRY (read (STDIN_FILENO, block, sizeof block));
      if (count < 0)
        return rw_fail (error, RW_ERROR_IO, INPUT ": %s", g_strerror (errno));
      if (count == 0)
        return check_nothing_is_left (self, &stream, error);
      g_byte_array_append (pending, block, count);
      if (!transcode_pending (self, scanner, &stream, error))
        return FALSE;
    }
  return TRUE;
}
