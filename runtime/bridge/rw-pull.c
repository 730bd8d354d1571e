#include "runtime/bridge/rw-pull.h"

/* Calls thrift_protocol_read_<what>(), and says whether it worked. */
#define GET(self, what, ...)                                                 \
  advance (self, thrift_protocol_read_##what ((self)->protocol, __VA_ARGS__, \
                                              &(self)->builder.fault.cause))
#define GET_MARK(self, what) \
  advance (self, thrift_protocol_read_##what ((self)->protocol, &(self)->builder.fault.cause))

static gboolean
advance (RwPull *self, gint32 n_bytes)
{
  RwFault *fault = &self->builder.fault;
  self->failed_at = self->offset;
  self->fault_has_offset = fault->cause != NULL && fault->cause->domain == RW_ERROR;
  if (!rw_bridge_check_call (n_bytes, fault))
    return FALSE;

  if ((gsize) n_bytes > self->bytes_left)
    return rw_pull_fail (self, RW_ERROR_LIMIT, "the value has more bytes than the limit allows");
  self->bytes_left -= n_bytes;
  self->offset += n_bytes;
  return TRUE;
}

gboolean
rw_pull_scalar (RwPull *self, RwKind kind, gpointer value)
{
  gboolean truth;
  switch (kind)
    {
    case RW_KIND_BOOL:
      if (!GET (self, bool, &truth))
        return FALSE;
      *(bool *) value = truth;
      return TRUE;
    case RW_KIND_I8:
      return GET (self, byte, value);
    case RW_KIND_I16:
      return GET (self, i16, value);
    case RW_KIND_I64:
      return GET (self, i64, value);
    case RW_KIND_DOUBLE:
      return GET (self, double, value);
    default:
      return GET (self, i32, value);
    }
}

gboolean
rw_pull_bytes (RwPull *self, gpointer *data, guint32 *length)
{
  return GET (self, binary, data, length);
}

gboolean
rw_pull_begin (RwPull *self, RwKind kind, RwPullHeader *header)
{
  g_autofree char *name = NULL;
  *header = (RwPullHeader){ 0 };
  self->failed_at = self->offset;
  if (!rw_descend (&self->builder.depth_left, &self->builder.fault))
    return FALSE;
  if (rw_kind_has_fields (kind))
    return GET (self, struct_begin, &name);

  if (!(kind == RW_KIND_MAP ? GET (self, map_begin, &header->key, &header->element, &header->length)
        : kind == RW_KIND_SET ? GET (self, set_begin, &header->element, &header->length)
                              : GET (self, list_begin, &header->element, &header->length)))
    return FALSE;
  return header->length <= self->bytes_left
         || rw_pull_fail (self, RW_ERROR_LIMIT,
                          "the %u elements declared are past the limit on bytes", header->length);
}

gboolean
rw_pull_end (RwPull *self, RwKind kind)
{
  self->builder.depth_left++;
  switch (kind)
    {
    case RW_KIND_LIST:
      return GET_MARK (self, list_end);
    case RW_KIND_SET:
      return GET_MARK (self, set_end);
    case RW_KIND_MAP:
      return GET_MARK (self, map_end);
    default:
      return GET_MARK (self, struct_end);
    }
}

gboolean
rw_pull_begin_field (RwPull *self, ThriftType *code, gint16 *id)
{
  g_autofree char *name = NULL;
  return GET (self, field_begin, &name, code, id);
}

gboolean
rw_pull_end_field (RwPull *self)
{
  return GET_MARK (self, field_end);
}

static gboolean skip_value (RwPull *self, ThriftType code);

gboolean
rw_pull_skip_field (RwPull *self, ThriftType code, gint16 id)
{
  return skip_value (self, code) || rw_pull_fail_in (self, ".(field %d)", id);
}

static gboolean
skip_fields (RwPull *self)
{
  ThriftType code;
  gint16 id;
  while (rw_pull_begin_field (self, &code, &id))
    {
      if (code == T_STOP)
        return TRUE;
      if (!rw_pull_skip_field (self, code, id) || !GET_MARK (self, field_end))
        break;
    }
  return FALSE;
}

static gboolean
skip_value (RwPull *self, ThriftType code)
{
  RwKind kind;
  if (!rw_bridge_find_kind (FALSE, code, &kind, &self->builder.fault))
    return FALSE;

  g_autofree gpointer data = NULL;
  guint32 length;
  gint64 scalar;
  if (kind == RW_KIND_STRING)
    return GET (self, binary, &data, &length);
  if (!rw_kind_is_nested (kind))
    return rw_pull_scalar (self, kind, &scalar);

  RwPullHeader header;
  if (!rw_pull_begin (self, kind, &header) || (kind == RW_KIND_STRUCT && !skip_fields (self)))
    return FALSE;
  for (guint32 i = 0; i < header.length; i++)
    if ((kind == RW_KIND_MAP && !skip_value (self, header.key))
        || !skip_value (self, header.element))
      return rw_pull_fail_in (self, "[%u]", i);
  return rw_pull_end (self, kind);
}
