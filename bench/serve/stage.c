#include "bench.h"

#include <glib/gstdio.h>
#include <recwire/rw-remote.h>
#include <signal.h>
#include <sys/prctl.h>

void
export_model (const char *path, gint64 n_rows)
{
  GString *json = g_string_new ("{\"typename\": \"EmbeddingBagCollection\", "
                                "\"metadata_dict\": {\"tables\": [");
  for (int i = 0; i < N_TABLES; i++)
    g_string_append_printf (json,
                            "%s{\"name\": \"table_%d\", \"num_embeddings\": %" G_GINT64_FORMAT
                            ", \"embedding_dim\": %d}",
                            i > 0 ? ", " : "", i, n_rows, DIM);
  g_autoptr (GBytes) bytes = g_string_free_to_bytes (g_string_append (json, "]}}"));

  g_autoptr (GError) error = NULL;
  g_autoptr (RwModelConfig) config = rw_model_config_parse (bytes, &error);
  g_autoptr (RwModel) model = config ? rw_model_new (config, &rw_device_meta, &error) : NULL;
  RwExportOptions options = { .size = sizeof options, .init_seed = &(guint64){ 1 } };
  require (model != NULL && rw_model_export (model, path, &options, &error), &error);
}

static void
end_with_parent (G_GNUC_UNUSED gpointer unused)
{
  prctl (PR_SET_PDEATHSIG, SIGTERM);
}

char *
start_server_with (const char *recwire, const char *path, const char *address, const char *deltas,
                   GSubprocess **server)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (
      G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_SILENCE);
  g_subprocess_launcher_set_child_setup (launcher, end_with_parent, NULL, NULL);
  *server = g_subprocess_launcher_spawn (launcher, &error, recwire, "serve", path, "--listen",
                                         address, "--load", "prefault",
                                         deltas != NULL ? "--deltas" : NULL, deltas, NULL);
  require (*server != NULL, &error);

  g_autoptr (GDataInputStream) output
      = g_data_input_stream_new (g_subprocess_get_stdout_pipe (*server));
  g_autofree char *line = g_data_input_stream_read_line (output, NULL, NULL, &error);
  require (line != NULL && g_str_has_prefix (line, "listening on "), &error);
  return g_strdup (strrchr (line, ' ') + 1);
}

void
stage_start (Stage *self, const char *recwire, const char *folder, gint64 n_rows)
{
  g_autofree char *own_folder = g_build_filename (folder, "recwire-bench-XXXXXX", NULL);
  require (g_mkdtemp (own_folder) != NULL, NULL);
  g_autofree char *whole = g_build_filename (own_folder, "whole.rwm", NULL);
  g_autofree char *compute = g_build_filename (own_folder, "compute.rwm", NULL);
  g_autofree char *remote = g_build_filename (own_folder, "remote.rwm", NULL);

  g_autoptr (GError) error = NULL;
  export_model (whole, n_rows);
  require (rw_split_model_file (whole, compute, remote, NULL, NULL, &error), &error);
  RwOpenOptions options = { .size = sizeof options, .load = RW_LOAD_PREFAULT };
  self->local = rw_model_open_with_options (whole, &options, &error);
  require (self->local != NULL, &error);

  for (Served i = 0; i < N_SERVERS; i++)
    {
      const char *path = i == SERVED_WHOLE ? whole : remote;
      const char *address = self->addresses[i]
          = start_server (recwire, path, "127.0.0.1:0", &self->servers[i]);
      self->remote[i] = rw_model_open_remote (compute, address, NULL, &error);
      self->served[i] = self->remote[i] != NULL ? rw_model_open (path, NULL, &error) : NULL;
      require (self->served[i] != NULL, &error);
    }

  g_unlink (whole);
  g_unlink (compute);
  g_unlink (remote);
  g_rmdir (own_folder);
}

void
stage_stop (Stage *self)
{
  rw_model_unref (self->local);
  for (Served i = 0; i < N_SERVERS; i++)
    {
      g_autoptr (GError) error = NULL;
      rw_model_unref (self->remote[i]);
      rw_model_unref (self->served[i]);
      g_subprocess_send_signal (self->servers[i], SIGTERM);
      require (g_subprocess_wait_check (self->servers[i], NULL, &error), &error);
      g_object_unref (self->servers[i]);
      g_free (self->addresses[i]);
    }
}

double
read_status (const char *pid, const char *name)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *path = g_build_filename ("/proc", pid, "status", NULL), *status = NULL;
  require (g_file_get_contents (path, &status, NULL, &error), &error);
  const char *line = strstr (status, name);
  require (line != NULL, NULL);
  return g_ascii_strtod (line + strlen (name), NULL);
}

double
read_anonymous_megabytes (const char *pid)
{
  return read_status (pid, "RssAnon:") * 1024 / 1e6;
}
