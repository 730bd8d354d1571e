/* `recwire-gen decode` and `encode`: standard input to standard output, in another protocol. */
#pragma once

#include <recwire/rw-codec.h>

typedef struct
{
  const RwDescriptor *type;
  RwProtocol from, to;
  RwLimits limits; /* their max_bytes is for each value of the input */
} RwTranscoding;

/* The input is exactly one value. */
gboolean rw_transcode_one (const RwTranscoding *self, GError **error);

/* The input is any number of values. Each is written as soon as it has arrived. */
gboolean rw_transcode_stream (const RwTranscoding *self, GError **error);
