#include "runtime/serve/rw-replicas.h"

#define SHORTEST_AVOIDANCE (100 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_AVOIDANCE (5 * G_TIME_SPAN_SECOND)

RwReplicas *
rw_replicas_new (const char *addresses, GError **error)
{
  g_auto (GStrv) each = g_strsplit (addresses, ",", RW_MAX_REPLICAS + 1);
  gsize length = g_strv_length (each);
  if (length > RW_MAX_REPLICAS)
    return rw_fail_null (error, RW_ERROR_LIMIT, "a shard may have %d replicas at most",
                         RW_MAX_REPLICAS);

  gboolean has_gap = length == 0;
  for (gsize i = 0; i < length; i++)
    has_gap |= *g_strstrip (each[i]) == '\0';
  if (has_gap)
    return rw_fail_null (error, RW_ERROR_INVALID, "an address is missing in '%s'", addresses);

  /* The first is chosen by chance, or every process with one context would call the same. */
  RwReplicas *self = g_malloc (sizeof *self + length * sizeof (RwReplica));
  *self = (RwReplicas){ g_strjoinv (",", each), g_random_int (), .length = length };
  for (gsize i = 0; i < length; i++)
    self->items[i] = (RwReplica){ .address = g_strdup (each[i]) };
  return self;
}

void
rw_replicas_free (RwReplicas *self)
{
  for (gsize i = 0; i < self->length; i++)
    g_free (self->items[i].address);
  g_free (self->addresses);
  g_free (self);
}

gsize
rw_replicas_deal (RwReplicas *self)
{
  return atomic_fetch_add (&self->next_home, 1) % self->length;
}

/* It is left alone for as long again as it has been failing. */
static gint64
find_end_of_avoidance (gint64 failing_since, gint64 now)
{
  return now + CLAMP (now - failing_since, SHORTEST_AVOIDANCE, LONGEST_AVOIDANCE);
}

gboolean
rw_replica_claim (RwReplica *self)
{
  gint64 failing_since = self->failing_since;
  if (failing_since == 0)
    return TRUE;

  gint64 now = g_get_monotonic_time (), until = self->avoided_until;
  return now >= until
         && atomic_compare_exchange_strong (&self->avoided_until, &until,
                                            find_end_of_avoidance (failing_since, now));
}

/* Reading first keeps the contexts of a healthy server from sharing a line that they write. */
void
rw_replica_note_success (RwReplica *self)
{
  if (self->failing_since != 0)
    self->failing_since = 0;
}

void
rw_replica_note_failure (RwReplica *self)
{
  gint64 now = g_get_monotonic_time (), failing_since = 0;
  if (atomic_compare_exchange_strong (&self->failing_since, &failing_since, now))
    failing_since = now;
  self->avoided_until = find_end_of_avoidance (failing_since, now);
}
