/* The buffer's input, which the bounded protocols read in place. */
#pragma once

#include "runtime/wire/rw-output.h"

#include <recwire/rw-thrift-buffer.h>

struct _RwThriftBuffer
{
  ThriftTransport parent;

  GBytes *input;
  const guint8 *start; /* never NULL */
  const guint8 *next;
  const guint8 *end;

  RwOutput output; /* unopened until the first write */
  gsize n_written;
  gsize max_output;
};
