#include "runtime/rpc/rw-log.h"

#include <pthread.h>

#define MAX_LINES_A_SECOND 10 /* for each event */

typedef struct
{
  gint64 second_ends;
  guint n_written;
  guint64 n_left_out;
} Rate;

struct _RwLog
{
  RwLogFunc func;
  gpointer user_data;
  pthread_mutex_t lock;
  GHashTable *rates; /* by event */
};

RwLog *
rw_log_new (RwLogFunc func, gpointer user_data)
{
  RwLog *self = g_new (RwLog, 1);
  *self = (RwLog){ func, user_data, PTHREAD_MUTEX_INITIALIZER,
                   g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free) };
  return self;
}

void
rw_log_free (RwLog *self)
{
  g_hash_table_unref (self->rates);
  pthread_mutex_destroy (&self->lock);
  g_free (self);
}

gboolean
rw_log_admit (RwLog *self, const char *event)
{
  if (self->func == NULL)
    return FALSE;

  pthread_mutex_lock (&self->lock);
  Rate *rate = g_hash_table_lookup (self->rates, event);
  if (rate == NULL)
    g_hash_table_insert (self->rates, (gpointer) event, rate = g_new0 (Rate, 1));
  gint64 now = g_get_monotonic_time ();
  if (now >= rate->second_ends)
    *rate = (Rate){ now + G_USEC_PER_SEC, 0, rate->n_left_out };

  gboolean is_admitted = rate->n_written < MAX_LINES_A_SECOND;
  rate->n_written += is_admitted;
  rate->n_left_out += !is_admitted;
  pthread_mutex_unlock (&self->lock);
  return is_admitted;
}

/* The encoder writes only ASCII, so no text can end its string or its line. */
static void
append_field (GString *line, const char *key, const char *value)
{
  g_autofree char *valid = g_utf8_make_valid (value, -1);
  RwString text = rw_string (valid);
  g_autoptr (GBytes) json = rw_encode (&rw_string_descriptor, &text, RW_PROTOCOL_JSON, NULL);
  if (json != NULL)
    g_string_append_printf (line, ", \"%s\": %.*s", key, (int) g_bytes_get_size (json),
                            (const char *) g_bytes_get_data (json, NULL));
}

static GString *
start_line (const char *level, const char *event)
{
  gint64 now = g_get_real_time ();
  struct tm date;
  char text[sizeof "2000-01-01T00:00:00"];
  strftime (text, sizeof text, "%FT%T", gmtime_r (&(time_t){ now / G_USEC_PER_SEC }, &date));

  GString *line = g_string_new (NULL);
  g_string_printf (line, "{\"time\": \"%s.%03dZ\", \"level\": \"%s\", \"event\": \"%s\"", text,
                   (int) (now % G_USEC_PER_SEC / 1000), level, event);
  return line;
}

void
rw_log_write (RwLog *self, const char *level, const char *event, const char *const *fields)
{
  if (self->func == NULL)
    return;
  g_autoptr (GString) line = start_line (level, event);
  for (; fields[0] != NULL; fields += 2)
    if (fields[1] != NULL)
      append_field (line, fields[0], fields[1]);

  pthread_mutex_lock (&self->lock);
  Rate *rate = g_hash_table_lookup (self->rates, event);
  if (rate != NULL && rate->n_left_out > 0)
    {
      g_string_append_printf (line, ", \"left_out\": %" G_GUINT64_FORMAT, rate->n_left_out);
      rate->n_left_out = 0;
    }
  self->func (g_string_append_c (line, '}')->str, self->user_data);
  pthread_mutex_unlock (&self->lock);
}
