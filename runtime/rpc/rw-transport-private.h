/* What reading and writing share. */
#pragma once

#include "runtime/rpc/rw-frame-header.h"
#include "runtime/rpc/rw-http.h"
#include "runtime/rpc/rw-transport.h"
#include "runtime/rpc/rw-zlib.h"

#define RW_FRAME_LENGTH_SIZE 4

typedef enum
{
  RW_ZLIB_NOWHERE, /* but perhaps as the header transport's transform, a whole stream in a frame */
  RW_ZLIB_AROUND,  /* one stream holds all the connection's bytes */
  RW_ZLIB_INSIDE,  /* one stream runs through the frames or HTTP bodies */
} RwZlibPlace;

struct _RwTransportStack
{
  gboolean is_client;
  gboolean is_known; /* a server's @transport is not, until its first bytes */
  RwTransport transport;
  RwZlibPlace zlib_place;
  RwLimits limits;

  RwZlib *zlib;         /* NULL until it is needed */
  RwHttp *http;         /* nullable */
  RwFrameHeader header; /* for the next frame to be written */

  RwQueue received, inflated;
  gboolean has_ended;
  gsize n_received, n_inflated; /* since the last message */
  gsize n_wanted;               /* by the frame that is being read */
  gboolean is_refusing;

  /* The unframed message that is being read. */
  RwScanner *scanner; /* NULL until its header is whole */
  gsize body_offset;

  GString *prefix; /* what is written before a message */
  GArray *pieces;  /* RwBinary */
  RwQueue deflated;
};

/* Returns: (nullable): the streams, which are made at their first use. */
RwZlib *rw_transport_get_zlib (RwTransportStack *self, GError **error);
