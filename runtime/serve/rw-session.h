/* One client's conversation with a host: frames in and frames out, with no socket. */
#pragma once

#include "runtime/serve/rw-host.h"
#include "runtime/wire/rw-service-answer.h"

/* One thread may use it at a time. */
typedef struct _RwSession RwSession;

/* Enough of a frame to hold the header of any of the service's calls. */
#define RW_SESSION_HEADER_BYTES 32

/* @host is borrowed. */
RwSession *rw_session_new (RwHost *host);
void rw_session_free (RwSession *self);

/* Answers @frame, which may hold anything, in the protocol that it is written in. @reply lasts
 * until the next call, and has no pieces if none is due. It fails if there is nobody to tell, as
 * when @frame is not a message, and the connection should then end. */
gboolean rw_session_answer (RwSession *self, RwBinary frame, RwMessagePieces *reply,
                            GError **error);

/* Returns: (nullable): the reply to a frame of @size bytes, past the limit, that begins with
 * @start; or NULL if none is due. */
GBytes *rw_session_refuse_size (RwSession *self, RwBinary start, gsize size);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwSession, rw_session_free)
