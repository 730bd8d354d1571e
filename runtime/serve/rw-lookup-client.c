/* A call goes to one replica. If that fails, it goes to the next at once. If it is only slow, the
 * call goes to the next as well, and the first answer wins. */
#include "runtime/serve/rw-lookup-client.h"

#include "runtime/rpc/rw-connection.h"
#include "runtime/wire/rw-text.h"

#include <recwire/rw-server.h>

/* What a reply may hold beside pooled values: names, or a description. */
#define REPLY_MARGIN RW_DEFAULT_MAX_BYTES
#define MAX_DECODED_BYTES ((gsize) 1 << 30)

#define FIRST_PAUSE (10 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_PAUSE (500 * G_TIME_SPAN_MILLISECOND)

/* A replica is slow once it has taken this long, and this many times as long as recent calls have,
 * beside the time that its bytes would take on a slow network. */
#define LEAST_PATIENCE (50 * G_TIME_SPAN_MILLISECOND)
#define PATIENCE_FACTOR 4
#define BYTES_PER_MICROSECOND 50

/* Connecting takes several round trips, and no other replica is heard meanwhile. */
#define SENDING_FACTOR 4

/* The connection to one replica. */
typedef struct
{
  RwReplica *replica;
  RwRpcClient *rpc;

  /* In the call that is under way. */
  guint n_tries;
  gboolean is_awaited, is_ruled_out;
  gint64 sent_at, resend_at;
  GError *failure; /* nullable: of the last try */
} Link;

struct _RwLookupClient
{
  RwReplicas *replicas;
  const RwRemoteOptions *options;
  Link *links;    /* in the order that it prefers them */
  gint64 slowest; /* of recent calls */
  RwArena *arena;

  /* The call that is under way. */
  const RwServiceMethod *method;
  RwMessageHeader header;
  RwLookupCall call;
  gint64 patience, heard_from, ask_another_at;
  gboolean lacks_revision;
};

/* Each in turn is called `link`. */
#define FOR_EACH_LINK(self) \
  for (Link *link = (self)->links; link < (self)->links + (self)->replicas->length; link++)

RwLookupClient *
rw_lookup_client_new (RwReplicas *replicas, const RwRemoteOptions *options)
{
  RwLookupClient *self = g_new (RwLookupClient, 1);
  *self = (RwLookupClient){ replicas, options, g_new0 (Link, replicas->length),
                            .arena = rw_arena_new () };

  const RwRpcClientOptions rpc_options = { .timeout_ms = options->timeout_ms, .tls = options->tls };
  gsize next = rw_replicas_deal (replicas);
  FOR_EACH_LINK (self)
    {
      link->replica = &replicas->items[next++ % replicas->length];
      link->rpc = rw_rpc_client_new (link->replica->address, &rpc_options);
    }
  return self;
}

void
rw_lookup_client_free (RwLookupClient *self)
{
  FOR_EACH_LINK (self)
    {
      rw_rpc_client_free (link->rpc);
      g_clear_error (&link->failure);
    }
  rw_arena_free (self->arena);
  g_free (self->links);
  g_free (self);
}

/* By chance, so that the clients of a server that has restarted do not all come at once. */
gint64
rw_choose_pause (guint n_failures)
{
  gint64 longest
      = n_failures < 2 ? 0 : MIN (FIRST_PAUSE << MIN (n_failures - 2, 16), LONGEST_PAUSE);
  return (gint64) (g_random_double_range (0.5, 1) * (double) longest);
}

static gboolean
is_lookup (const RwLookupClient *self)
{
  return self->call.check != NULL;
}

/* A server that is lost, slow or busy may recover. Any other failure would only be repeated. */
static void
note_failure (RwLookupClient *self, Link *link)
{
  int code = link->failure->code;
  gboolean may_pass = code == RW_ERROR_IO || code == RW_ERROR_TIMEOUT || code == RW_ERROR_BUSY;
  link->is_awaited = FALSE;
  link->is_ruled_out = !may_pass || (!is_lookup (self) && code != RW_ERROR_TIMEOUT);
  link->resend_at
      = g_get_monotonic_time () + rw_choose_pause (link->n_tries + (code == RW_ERROR_BUSY));
  self->ask_another_at = 0;
  rw_replica_note_failure (link->replica);
}

/* After a reply that makes no sense, the next could be out of step. */
static void
drop_link (RwLookupClient *self, Link *link)
{
  rw_rpc_client_disconnect (link->rpc);
  rw_prefix_error (&link->failure, "%s: ", self->method->name);
  note_failure (self, link);
}

static GBytes *
encode_call (RwLookupClient *self, gint64 time_left, GError **error)
{
  self->call.request.timeout_ms
      = (gint32) CLAMP (time_left / G_TIME_SPAN_MILLISECOND, 1, G_MAXINT32);
  self->call.request.has.timeout_ms = true;
  union
  {
    RwLookupServiceLookupArgs lookup;
    RwLookupServiceDescribeArgs describe;
  } args = { .lookup.request = is_lookup (self) ? &self->call.request : NULL };
  return rw_encode_message (&self->header, self->method->args, &args, self->options->protocol,
                            error);
}

static gboolean
send_call (RwLookupClient *self, Link *link, GError **error)
{
  gint64 now = g_get_monotonic_time (), deadline = self->call.deadline;
  g_autoptr (GBytes) request = encode_call (self, deadline - now, error);
  if (request == NULL)
    return FALSE;

  gsize n_reply_bytes = MIN (self->call.n_bytes, RW_MAX_MESSAGE_BYTES);
  gint64 travel = (gint64) (g_bytes_get_size (request) + n_reply_bytes) / BYTES_PER_MICROSECOND;
  self->patience = MAX (LEAST_PATIENCE, PATIENCE_FACTOR * self->slowest) + travel;
  self->patience = MIN (self->patience, (deadline - now) / 2);
  if (self->replicas->length > 1)
    deadline = now
               + MIN ((SENDING_FACTOR * self->patience) << MIN (link->n_tries - 1, 16),
                      (deadline - now) / 2);
  return rw_rpc_client_send (link->rpc, request, n_reply_bytes + REPLY_MARGIN, deadline, error);
}

static gboolean
is_free (const Link *link)
{
  return !link->is_awaited && !link->is_ruled_out;
}

/* Returns: (nullable): a healthy replica that has not been tried, or else the one that may be tried
 * soonest. A revision is not worth the wait for one that is not healthy. */
static Link *
choose_link (RwLookupClient *self)
{
  Link *soonest = NULL;
  FOR_EACH_LINK (self)
    {
      if (link->n_tries == 0 && rw_replica_claim (link->replica))
        return link;
      if (is_free (link) && (soonest == NULL || link->resend_at < soonest->resend_at))
        soonest = link;
    }
  return self->lacks_revision ? NULL : soonest;
}

/* Returns: whether any replica is left to ask, now or after a pause. */
static gboolean
ask_another (RwLookupClient *self)
{
  Link *link = choose_link (self);
  self->ask_another_at = link != NULL ? link->resend_at : G_MAXINT64;
  if (link == NULL || link->resend_at > g_get_monotonic_time ())
    return link != NULL;

  link->n_tries++;
  g_clear_error (&link->failure);
  link->is_awaited = send_call (self, link, &link->failure);
  link->sent_at = g_get_monotonic_time ();
  self->ask_another_at = link->sent_at + self->patience;
  if (!link->is_awaited)
    drop_link (self, link);
  return TRUE;
}

/* A reply that is still to come would be taken for the next call's. */
static void
abandon (Link *link)
{
  if (link->is_awaited)
    rw_rpc_client_disconnect (link->rpc);
  link->is_awaited = FALSE;
}

static void
start (RwLookupClient *self, const char *name, const RwLookupCall *call)
{
  FOR_EACH_LINK (self)
    {
      abandon (link);
      g_clear_error (&link->failure);
      *link = (Link){ link->replica, .rpc = link->rpc };
    }
  for (self->method = rw_lookup_service_descriptor.methods;
       !g_str_equal (self->method->name, name);)
    self->method++;

  self->header = (RwMessageHeader){ .name = rw_string (name),
                                    .type = RW_MESSAGE_CALL,
                                    .sequence_id = (self->header.sequence_id + 1) % G_MAXINT32 };
  self->call = *call;
  self->lacks_revision = FALSE;

  /* A replica that refuses the connection is passed over now, so that the shards work together. */
  while (ask_another (self) && self->ask_another_at == 0)
    continue;
}

/* Those that were asked before @winner did worse than it. */
static void
note_answer (RwLookupClient *self, Link *winner)
{
  gint64 waited = g_get_monotonic_time () - MAX (winner->sent_at, self->heard_from);
  self->slowest = MAX (waited, self->slowest - self->slowest / 8);
  winner->is_awaited = FALSE;
  rw_replica_note_success (winner->replica);
  FOR_EACH_LINK (self)
    {
      if (link != winner && link->n_tries > 0 && link->sent_at <= winner->sent_at)
        rw_replica_note_failure (link->replica);
      abandon (link);
    }
}

static gboolean
is_about_the_batch (RwRefusalKind kind)
{
  return kind == RW_REFUSAL_KIND_MALFORMED || kind == RW_REFUSAL_KIND_INVALID
         || kind == RW_REFUSAL_KIND_LIMIT || kind == RW_REFUSAL_KIND_NOT_FOUND
         || kind == RW_REFUSAL_KIND_SHAPE || kind == RW_REFUSAL_KIND_BAD_ID;
}

/* Returns: whether every replica would refuse it so. */
static gboolean
take_refusal (RwLookupClient *self, Link *link, const RwRefusal *refusal)
{
  gboolean is_a_code = refusal->kind < RW_REFUSAL_KIND_WRONG_MODEL
                       && rw_enum_get_name (&rw_refusal_kind_descriptor, refusal->kind) != NULL;
  g_autofree char *message
      = rw_text_escape (refusal->message.data, refusal->message.length, RW_LONGEST_MESSAGE);
  g_clear_error (&link->failure);
  rw_set_error (&link->failure, is_a_code ? (gint) refusal->kind : RW_ERROR_INVALID, "%s", message);
  if (is_about_the_batch (refusal->kind))
    return TRUE;

  if (refusal->kind != RW_REFUSAL_KIND_WRONG_REVISION)
    note_failure (self, link);
  else
    {
      self->lacks_revision = link->is_ruled_out = TRUE;
      link->is_awaited = FALSE;
      self->ask_another_at = 0;
    }
  return FALSE;
}

typedef union
{
  RwLookupServiceLookupResult lookup;
  RwLookupServiceDescribeResult describe;
} Result;

/* Returns: whether @reply ends the call. */
static gboolean
take_reply (RwLookupClient *self, Link *link, GBytes *reply, Result *result)
{
  /* Pooled values are used where they lie in the connection's buffer. */
  static const RwLimits limits
      = { .max_bytes = G_MAXINT32, .max_memory = MAX_DECODED_BYTES, .max_copy = 1 };
  rw_arena_reset (self->arena);
  result->lookup = (RwLookupServiceLookupResult){ 0 };
  gboolean ok = rw_service_read_reply (self->method, &self->header, reply, self->options->protocol,
                                       &limits, result, self->arena, &link->failure);
  if (is_lookup (self) && result->lookup.refusal != NULL)
    return take_refusal (self, link, result->lookup.refusal);

  if (ok
      && (!is_lookup (self)
          || self->call.check (result->lookup.success, self->call.user_data, &link->failure)))
    return TRUE;
  drop_link (self, link);
  return FALSE;
}

static gboolean
is_any_awaited (const RwLookupClient *self)
{
  FOR_EACH_LINK (self)
    if (link->is_awaited)
      return TRUE;
  return FALSE;
}

/* Waits for one reply or failure, until it is time to ask another replica.
 * Returns: (nullable): the link whose reply ends the call. */
static Link *
hear (RwLookupClient *self, Result *result)
{
  Link *links[RW_MAX_REPLICAS];
  RwRpcClient *clients[RW_MAX_REPLICAS];
  gsize n_awaited = 0, which;
  FOR_EACH_LINK (self)
    if (link->is_awaited)
      {
        links[n_awaited] = link;
        clients[n_awaited++] = link->rpc;
      }

  g_autoptr (GError) cause = NULL;
  g_autoptr (GBytes) reply = rw_rpc_client_receive (
      clients, n_awaited, MIN (self->ask_another_at, self->call.deadline), &which, &cause);
  if (reply != NULL && take_reply (self, links[which], reply, result))
    return links[which];

  if (reply == NULL && which < n_awaited)
    {
      links[which]->failure = g_steal_pointer (&cause);
      drop_link (self, links[which]);
    }
  return NULL;
}

/* Says what became of each replica. Gives FALSE. */
static gboolean
give_up (RwLookupClient *self, gboolean is_late, GError **error)
{
  g_autoptr (GString) causes = g_string_new (NULL);
  int code = RW_ERROR_TIMEOUT;
  FOR_EACH_LINK (self)
    {
      if (link->is_awaited)
        rw_replica_note_failure (link->replica);
      abandon (link);
      if (link->failure == NULL)
        continue;
      code = link->failure->code;
      g_string_append_printf (causes, "%s%s: %s", causes->len > 0 ? "; " : "",
                              link->replica->address, link->failure->message);
    }

  if (!is_late)
    return rw_fail (error, code, "%s", causes->str);
  return rw_fail (error, RW_ERROR_TIMEOUT, "%s: %s: timed out: no reply within %g s%s%s",
                  self->replicas->addresses, self->method->name, self->options->timeout_ms / 1000.0,
                  causes->len > 0 ? "; last, " : "", causes->str);
}

static gboolean
finish (RwLookupClient *self, Result *result, GError **error)
{
  /* The caller may have been busy with other shards, and a large reply waits for its reader. */
  self->heard_from = g_get_monotonic_time ();
  self->ask_another_at = is_any_awaited (self) ? self->heard_from + self->patience : 0;

  Link *winner;
  while ((winner = hear (self, result)) == NULL)
    {
      gint64 now = g_get_monotonic_time ();
      if (now >= self->call.deadline)
        return give_up (self, TRUE, error);
      if (now >= self->ask_another_at && !ask_another (self)
          && (!is_any_awaited (self) || self->lacks_revision))
        return give_up (self, FALSE, error);
    }

  note_answer (self, winner);
  self->lacks_revision = FALSE;
  return winner->failure == NULL
         || rw_fail (error, winner->failure->code, "%s: %s", winner->replica->address,
                     winner->failure->message);
}

const RwModelDescription *
rw_lookup_client_describe (RwLookupClient *self, GError **error)
{
  Result result = { 0 };
  start (self, "describe",
         &(RwLookupCall){ .deadline = rw_deadline_in (self->options->timeout_ms) });
  return finish (self, &result, error) ? result.describe.success : NULL;
}

void
rw_lookup_client_start (RwLookupClient *self, const RwLookupCall *call)
{
  start (self, "lookup", call);
}

const RwLookupResponse *
rw_lookup_client_finish (RwLookupClient *self, gboolean *lacks_revision, GError **error)
{
  Result result = { 0 };
  if (finish (self, &result, error))
    return result.lookup.success;
  *lacks_revision |= self->lacks_revision;
  return NULL;
}
