/* What the benchmark asks of each Thrift library. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef enum
{
  MESSAGE_CONFIG, /* modules.thrift's EbcConfig */
  MESSAGE_BATCH,  /* batch.thrift's Batch */
  MESSAGE_FOOTER, /* footer.thrift's File */
  N_MESSAGES
} Message;

typedef struct
{
  Message message;
  gboolean compact;
  const guint8 *data;
  gsize size;
} Input;

/* Any failure ends the program. */
typedef struct
{
  const char *name;
  /* Decodes @input, which outlives the result, into the value that encode() writes. */
  gpointer (*open) (const Input *input);
  /* Gives bytes that last until the next call. */
  const guint8 *(*encode) (gpointer self, gsize *size);
  /* Decodes the input into a new value, and frees it. */
  void (*decode) (gpointer self);
  void (*close) (gpointer self);
} Contender;

extern const Contender recwire_contender;
extern const Contender apache_cpp_contender;
extern const Contender apache_c_glib_contender;

G_END_DECLS
