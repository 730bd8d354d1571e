/* Passing over a value with no schema, checking its structure. The walk keeps its own stack, so
 * where the input runs out it can go on later. */
#pragma once

#include "runtime/wire/rw-thrift-reader.h"

/* A struct or a container that the walk is inside. */
typedef struct
{
  guint32 length; /* of a container, where a map's keys and values both count */
  guint32 n_begun;
  gint16 id; /* of a struct's latest field */
  guint8 kind;
  guint8 element_kinds[2]; /* at even and odd places */
} RwSkipLevel;

typedef struct
{
  gsize offset;         /* of the next step, from the reader's start */
  gboolean is_at_value; /* or else between two fields or elements */
  RwKind kind;          /* of that value */
  gsize depth;
  RwSkipLevel levels[RW_LARGEST_MAX_DEPTH];
} RwSkip;

static inline void
rw_skip_begin (RwSkip *self, gsize offset, RwKind kind)
{
  self->offset = offset;
  self->is_at_value = TRUE;
  self->kind = kind;
  self->depth = 0;
}

/* Gives the cursor after the value, or NULL after a fault. A step that fails changes nothing. */
const guint8 *rw_skip_resume (RwSkip *self, RwReader *reader, gboolean compact);

/* Adds the path to the step that failed. */
void rw_skip_add_path (const RwSkip *self, RwFault *fault);

/* The whole walk, for input that is all there. */
const guint8 *rw_skip_value (RwReader *reader, gboolean compact, const guint8 *cursor, RwKind kind);

/* The same for the value of a field whose type is @code, which stands for @kind. */
const guint8 *rw_skip_field (RwReader *reader, gboolean compact, const guint8 *cursor, guint code,
                             RwKind *kind);
