/* One client's conversation with a host: frames in and frames out, with no socket. */
#pragma once

#include "runtime/serve/rw-host.h"

/* One thread may use it at a time. */
typedef struct _RwSession RwSession;

/* Enough of a frame to hold the header of any of the service's calls. */
#define RW_SESSION_HEADER_BYTES 32

/* @host is borrowed. */
RwSession *rw_session_new (RwHost *host);
void rw_session_free (RwSession *self);

/* Answers @frame, which may hold anything, in the protocol that it is written in.
 * Returns: (transfer full) (nullable): the reply, which is empty if none is due; or %NULL with
 *   @error set if @frame is not a message, and so the connection should end. */
GBytes *rw_session_answer (RwSession *self, const guint8 *frame, gsize size, GError **error);

/* The same for a frame of @full_size bytes, past the limit, of which @frame is only the start. */
GBytes *rw_session_refuse_size (RwSession *self, const guint8 *frame, gsize size, gsize full_size,
                                GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwSession, rw_session_free)
