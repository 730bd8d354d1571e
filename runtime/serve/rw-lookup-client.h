/* The lookup service's calls, to whichever of some replicas answers. Each call may be sent twice
 * with no harm. One thread may use a client at a time. */
#pragma once

#include "lookup.rw.h"
#include "runtime/serve/rw-replicas.h"

#include <recwire/rw-remote.h>

typedef struct _RwLookupClient RwLookupClient;

/* Both are borrowed, and the defaults of @options are filled in. */
RwLookupClient *rw_lookup_client_new (RwReplicas *replicas, const RwRemoteOptions *options);
void rw_lookup_client_free (RwLookupClient *self);

/* Results last until the next call, and errors name the addresses. */

/* Only a replica that is slow is tried again, so that a wrong address fails at once. */
const RwModelDescription *rw_lookup_client_describe (RwLookupClient *self, GError **error);

typedef struct
{
  RwLookupRequest request; /* what it points to lasts until the lookup is finished */
  gsize n_bytes;           /* of the values that the response should hold */
  gint64 deadline;

  /* A response that fails this counts against its replica, and another is asked. */
  gboolean (*check) (const RwLookupResponse *response, gpointer user_data, GError **error);
  gpointer user_data;
} RwLookupCall;

void rw_lookup_client_start (RwLookupClient *self, const RwLookupCall *call);

/* It tries until its time is up. A Refusal of the batch becomes the error that the server met.
 * It sets @lacks_revision if it fails because no replica that it can reach has the one named. */
const RwLookupResponse *rw_lookup_client_finish (RwLookupClient *self, gboolean *lacks_revision,
                                                 GError **error);

/* Returns: how long to pause after @n_failures in a row, in microseconds. */
gint64 rw_choose_pause (guint n_failures);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwLookupClient, rw_lookup_client_free)
