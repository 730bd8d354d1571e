/* `recwire-gen call`: one call to a running service, from its IDL alone. */
#pragma once

#include "codegen/rw-schema.h"
#include "runtime/program/rw-tls-flags.h"

/* The command's options as they were typed. Any may be NULL. */
typedef struct
{
  char *protocol, *transport, *service, *http_path, *timeout;
  gboolean zlib;
  TlsFlags tls;
} RwCallFlags;

gboolean rw_call_read_flags (const RwCallFlags *flags, RwRpcClientOptions *options, GError **error);

/* Calls @name, such as "Till.total", with the JSON on standard input, and prints the reply. */
gboolean rw_call (RwSchema *schema, const char *address, const char *name,
                  const RwRpcClientOptions *options, GError **error);
