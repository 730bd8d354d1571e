/* What names a model's values. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* An export's revision is its model id, with the number 0. Each delta makes the next. */
typedef struct
{
  char id[33];   /* hexadecimal digits, and a NUL; empty if the model came from no file */
  gint64 number; /* of deltas since the export */
} RwRevision;

G_END_DECLS
