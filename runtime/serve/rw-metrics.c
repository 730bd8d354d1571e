#include "runtime/serve/rw-metrics.h"

#include <inttypes.h>

static const gint64 bounds[RW_N_LATENCY_BOUNDS] = {
  10,    25,    50,     100,    250,    500,     1000,    2500,    5000,     10000,
  25000, 50000, 100000, 250000, 500000, 1000000, 2500000, 5000000, 10000000,
};

void
rw_histogram_add (RwHistogram *self, gint64 microseconds)
{
  gsize bucket = 0;
  while (bucket < RW_N_LATENCY_BOUNDS && microseconds > bounds[bucket])
    bucket++;
  self->counts[bucket]++;
  self->total += microseconds;
}

static void
print_head (GString *text, const char *name, const char *type, const char *help)
{
  g_string_append_printf (text, "# HELP recwire_%s %s\n# TYPE recwire_%s %s\n", name, help, name,
                          type);
}

static void
print_number (GString *text, const char *name, const char *type, const char *help, gint64 value)
{
  print_head (text, name, type, help);
  g_string_append_printf (text, "recwire_%s %" PRId64 "\n", name, value);
}

/* A locale could give printf() a decimal comma. */
static const char *
spell_seconds (guint64 microseconds, char room[G_ASCII_DTOSTR_BUF_SIZE])
{
  return g_ascii_formatd (room, G_ASCII_DTOSTR_BUF_SIZE, "%.15g", (double) microseconds / 1e6);
}

static void
print_histogram (GString *text, const char *name, const char *help, const RwHistogram *histogram)
{
  char room[G_ASCII_DTOSTR_BUF_SIZE];
  guint64 count = 0;
  print_head (text, name, "histogram", help);
  for (gsize i = 0; i <= RW_N_LATENCY_BOUNDS; i++)
    {
      count += histogram->counts[i];
      g_string_append_printf (text, "recwire_%s_bucket{le=\"%s\"} %" PRIu64 "\n", name,
                              i < RW_N_LATENCY_BOUNDS ? spell_seconds (bounds[i], room) : "+Inf",
                              count);
    }
  g_string_append_printf (text, "recwire_%s_sum %s\nrecwire_%s_count %" PRIu64 "\n", name,
                          spell_seconds (histogram->total, room), name, count);
}

/* Every kind is there from the start, so that a rate shows its first refusal. */
static void
print_refusals (GString *text, const RwMetrics *self)
{
  print_head (text, "refusals_total", "counter", "Lookups that were refused.");
  for (gint32 kind = 0; kind <= RW_MAX_REFUSAL_KIND; kind++)
    {
      const char *name = rw_enum_get_name (&rw_refusal_kind_descriptor, kind);
      if (name != NULL)
        g_string_append_printf (text, "recwire_refusals_total{kind=\"%s\"} %" PRIu64 "\n", name,
                                (guint64) self->refusals[kind]);
    }
}

/* A new counter is only an edit to the IDL. */
static void
print_counters (GString *text, const RwCounters *counters)
{
  static const char *const printed_otherwise[]
      = { "uptime_ms", "refusals", "open_connections", NULL };
  for (guint32 i = 0; i < rw_counters_descriptor.n_fields; i++)
    {
      const RwField *field = &rw_counters_descriptor.fields[i];
      g_autofree char *name = g_strconcat (field->name, "_total", NULL);
      if (!g_strv_contains (printed_otherwise, field->name))
        print_number (text, name, "counter", "As in the lookup service's counters().",
                      G_STRUCT_MEMBER (gint64, counters, field->offset));
    }
}

/* The value comes from a file, and could hold anything. */
static void
print_label (GString *text, const char *before, RwString value)
{
  g_autofree char *printable = rw_make_printable (value.data);
  g_autoptr (GString) escaped = g_string_new (printable);
  g_string_replace (escaped, "\\", "\\\\", 0);
  g_string_replace (escaped, "\"", "\\\"", 0);
  g_string_append_printf (text, "%s=\"%s\"", before, escaped->str);
}

static void
print_model (GString *text, const RwHealth *health)
{
  print_head (text, "model_info", "gauge", "The model that new requests get.");
  print_label (text, "recwire_model_info{model_id", health->model_id);
  print_label (text, ",identity", health->identity);
  print_label (text, ",revision", health->revision);
  g_string_append (text, "} 1\n");
  print_number (text, "revision_number", "gauge", "Deltas since the model was exported.",
                health->revision_number);
}

GString *
rw_metrics_print (const RwMetrics *self, const RwCounters *counters, const RwHealth *health,
                  RwRpcLoad load)
{
  GString *text = g_string_new (NULL);
  print_model (text, health);
  print_histogram (text, "lookup_seconds", "From a lookup's first byte until it was answered.",
                   &self->lookups);
  print_histogram (text, "wait_seconds", "From a lookup's first byte until a worker began it.",
                   &self->waiting);
  print_refusals (text, self);
  print_counters (text, counters);
  print_number (text, "uptime_seconds", "gauge", "Since the model was first served.",
                counters->uptime_ms / 1000);
  print_number (text, "open_connections", "gauge", "On the Thrift port.",
                counters->open_connections);
  print_number (text, "queued_requests", "gauge", "Waiting for a worker.", (gint64) load.n_queued);
  print_number (text, "request_memory_bytes", "gauge", "Of the budget, in use.",
                (gint64) load.memory_bytes);
  print_number (text, "request_memory_limit_bytes", "gauge", "The budget.",
                (gint64) load.max_memory_bytes);
  return text;
}
