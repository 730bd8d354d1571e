/* Every choice of protocol, transport and zlib that a client can make. */
#pragma once

#include <recwire/rpc.h>

static inline void
for_each_way (void (*check) (RwRpcClientOptions))
{
  static const RwProtocol protocols[]
      = { RW_PROTOCOL_BINARY, RW_PROTOCOL_COMPACT, RW_PROTOCOL_APACHE_JSON };
  for (RwTransport transport = RW_TRANSPORT_FRAMED; transport <= RW_TRANSPORT_HTTP; transport++)
    for (int i = 0; i < (transport == RW_TRANSPORT_HEADER ? 2 : 3); i++)
      for (gboolean zlib = FALSE; zlib <= TRUE; zlib++)
        check (
            (RwRpcClientOptions){ .protocol = protocols[i], .transport = transport, .zlib = zlib });
}
