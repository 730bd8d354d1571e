/* What lossless structs keep, in the binary and compact protocols. */
#pragma once

#include "runtime/wire/rw-builder.h"
#include "runtime/wire/rw-output.h"

/* Writes a field that was read in @protocol. */
guint8 *rw_write_unknown_field (RwOutput *output, gboolean compact, guint8 *cursor,
                                RwProtocol protocol, const RwUnknownField *field, int *last_id);

/* A value has many spellings: fields come in any order or twice, varints are padded, bools have two
 * forms. Rather than note each oddity, the outermost struct keeps the whole @input if recwire's own
 * spelling of @value differs. That is written for as long as it still spells the value. */
gboolean rw_keep_original (RwBuilder *builder, gboolean compact, const RwDescriptor *type,
                           gpointer value, RwBinary input);
gboolean rw_original_still_holds (const RwOutput *output, gboolean compact,
                                  const RwDescriptor *type, gconstpointer value);
