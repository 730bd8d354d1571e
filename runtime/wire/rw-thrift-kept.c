#include "runtime/wire/rw-thrift-kept.h"

#include "runtime/wire/rw-kept.h"
#include "runtime/wire/rw-protocols.h"
#include "runtime/wire/rw-thrift-reader.h"
#include "runtime/wire/rw-thrift-writer.h"

/* Respells a value from the other protocol in the output's. It has been checked, so no read fails.
 */
typedef struct
{
  RwReader reader;
  const guint8 *input;
  RwOutput *output;
  gboolean compact; /* of the output */
} Translator;

static guint8 *translate (Translator *self, guint8 *cursor, RwKind kind);

/* Gives the output's code for the input's. An empty container may have none. */
static guint8
translate_code (const Translator *self, guint code, RwKind *kind)
{
  return rw_wire_code_find_kind (!self->compact, code, kind)
             ? rw_wire_type (self->compact, *kind).code
             : RW_THRIFT_STOP;
}

static guint8 *
translate_struct (Translator *self, guint8 *cursor)
{
  int last_id = 0;
  for (RwFieldHeader header = { 0 }; cursor != NULL;)
    {
      self->input = rw_not_null (
          rw_read_field_header (&self->reader, !self->compact, self->input, &header));
      if (header.code == RW_THRIFT_STOP)
        return rw_write_stop (self->output, cursor);

      bool truth = header.code == RW_COMPACT_TRUE;
      RwKind kind;
      translate_code (self, header.code, &kind);
      if (kind == RW_KIND_BOOL && self->compact)
        truth = *self->input++;
      cursor = rw_write_field_header (self->output, self->compact, cursor, header.id, &last_id,
                                      kind, &truth);
      if (cursor != NULL && kind != RW_KIND_BOOL)
        cursor = translate (self, cursor, kind);
      else if (cursor != NULL && !self->compact)
        *cursor++ = truth;
    }
  return NULL;
}

static guint8 *
translate_container (Translator *self, guint8 *cursor, gboolean is_map)
{
  RwContainerHeader header = { 0 };
  self->input = rw_not_null (
      is_map ? rw_read_map_header (&self->reader, !self->compact, self->input, &header)
             : rw_read_list_header (&self->reader, !self->compact, self->input, &header));
  RwKind key, element;
  guint8 key_code = translate_code (self, header.key_code, &key);
  guint8 element_code = translate_code (self, header.element_code, &element);
  cursor = is_map ? rw_put_map_header (self->compact, cursor, key_code, element_code, header.length)
                  : rw_put_list_header (self->compact, cursor, element_code, header.length);
  for (gsize i = 0; i < header.length && cursor != NULL; i++)
    cursor = translate (self, is_map ? translate (self, cursor, key) : cursor, element);
  return cursor;
}

static guint8 *
translate (Translator *self, guint8 *cursor, RwKind kind)
{
  if (cursor == NULL || (cursor = rw_output_reserve (self->output, cursor, RW_HEADROOM)) == NULL)
    return NULL;
  if (kind == RW_KIND_STRUCT)
    return translate_struct (self, cursor);
  if (rw_kind_is_nested (kind))
    return translate_container (self, cursor, kind == RW_KIND_MAP);

  RwFixed scalar = { 0 };
  if (kind == RW_KIND_STRING)
    {
      RwBinary bytes = { 0 };
      bytes.data = rw_not_null (
          rw_read_byte_count (&self->reader, !self->compact, self->input, &bytes.length));
      self->input = bytes.data + bytes.length;
      return rw_write_bytes (self->output, self->compact, cursor, bytes);
    }
  self->input
      = rw_not_null (rw_read_fixed (&self->reader, !self->compact, self->input, kind, &scalar));
  return rw_put_fixed (self->compact, cursor, kind, &scalar);
}

guint8 *
rw_write_unknown_field (RwOutput *output, gboolean compact, guint8 *cursor, RwProtocol protocol,
                        const RwUnknownField *field, int *last_id)
{
  if (!rw_check_unknown_field (output, rw_thrift_protocol (compact), protocol, field))
    return NULL;

  bool truth = field->bytes.data[0] == 1;
  cursor = rw_write_field_header (output, compact, cursor, field->id, last_id, field->kind, &truth);
  if (cursor == NULL || (compact && field->kind == RW_KIND_BOOL))
    return cursor;
  if (protocol == rw_thrift_protocol (compact))
    return rw_output_append (output, cursor, field->bytes);

  RwReader reader = rw_reader_make ((RwBuilder){ 0 }, field->bytes.data, field->bytes.length);
  return translate (&(Translator){ reader, reader.start, output, compact }, cursor, field->kind);
}

static GBytes *
spell (const RwDescriptor *type, gconstpointer value, gboolean compact, GError **error)
{
  RwOutput output;
  guint8 *cursor
      = rw_output_open (&output, &(RwLimits){ .max_depth = RW_LARGEST_MAX_DEPTH, .lenient = TRUE });
  if (cursor != NULL)
    cursor = rw_thrift_write_value (&output, compact, cursor, type, value);
  return rw_output_close (&output, cursor, error);
}

gboolean
rw_keep_original (RwBuilder *builder, gboolean compact, const RwDescriptor *type, gpointer value,
                  RwBinary input)
{
  g_autoptr (GBytes) ours = spell (type, value, compact, &builder->fault.cause);
  if (ours == NULL)
    return FALSE;
  if (g_bytes_get_size (ours) == input.length
      && memcmp (g_bytes_get_data (ours, NULL), input.data, input.length) == 0)
    return TRUE;

  RwKept *kept = rw_kept_of (type, value);
  kept->protocol = rw_thrift_protocol (compact);
  kept->original = input;
  return rw_builder_hold (builder, &kept->original);
}

gboolean
rw_original_still_holds (const RwOutput *output, gboolean compact, const RwDescriptor *type,
                         gconstpointer value)
{
  const RwKept *kept = rw_kept_of (type, value);
  if (kept == NULL || kept->original.length == 0 || kept->protocol != rw_thrift_protocol (compact))
    return FALSE;

  g_autoptr (RwArena) arena = rw_arena_new ();
  RwLimits limits = { .max_depth = output->depth_left,
                      .max_bytes = kept->original.length,
                      .lenient = output->is_lenient };
  gconstpointer then = rw_decode (type, kept->original.data, kept->original.length, kept->protocol,
                                  &limits, arena, NULL);
  g_autoptr (GBytes) before = then != NULL ? spell (type, then, compact, NULL) : NULL;
  g_autoptr (GBytes) now = before != NULL ? spell (type, value, compact, NULL) : NULL;
  return now != NULL && g_bytes_equal (before, now);
}
