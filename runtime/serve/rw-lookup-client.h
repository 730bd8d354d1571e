/* The lookup service's calls, each of which may be sent twice with no harm. One thread may use a
 * client at a time. */
#pragma once

#include "lookup.rw.h"

#include <recwire/rw-remote.h>

typedef struct _RwLookupClient RwLookupClient;

/* The defaults of @options are filled in. */
RwLookupClient *rw_lookup_client_new (const char *address, const RwRemoteOptions *options);
void rw_lookup_client_free (RwLookupClient *self);

/* Results last until the next call, and errors do not name the address. */

/* It tries once, so that a wrong address fails at once. */
const RwModelDescription *rw_lookup_client_describe (RwLookupClient *self, GError **error);

/* It tries until its time is up. @n_bytes is how many bytes of values the response should hold.
 * A Refusal becomes the error that the server met. */
const RwLookupResponse *rw_lookup_client_look_up (RwLookupClient *self,
                                                  const RwLookupRequest *request, gsize n_bytes,
                                                  GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwLookupClient, rw_lookup_client_free)
