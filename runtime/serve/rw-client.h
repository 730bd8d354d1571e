/* The lookup service's calls, each of which may be sent twice with no harm. One thread may use a
 * client at a time. */
#pragma once

#include "lookup.rw.h"

#include <recwire/rw-remote.h>

typedef struct _RwClient RwClient;

/* The defaults of @options are filled in. */
RwClient *rw_client_new (const char *address, const RwRemoteOptions *options);
void rw_client_free (RwClient *self);

/* Results last until the next call, and errors do not name the address. */

/* It tries once, so that a wrong address fails at once. */
const RwModelDescription *rw_client_describe (RwClient *self, GError **error);

/* It tries until its time is up. @n_bytes is how many bytes of values the response should hold.
 * A Refusal becomes the error that the server met. */
const RwLookupResponse *rw_client_look_up (RwClient *self, const RwLookupRequest *request,
                                           gsize n_bytes, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwClient, rw_client_free)
