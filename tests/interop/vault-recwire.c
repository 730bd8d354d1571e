/* recwire as a client and a server of Vault. test_calls.py describes the commands. */
#include "runtime/wire/rw-fail.h"
#include "tests/interop/equal.h"
#include "vault.rw.h"

#include <recwire/rpc.h>
#include <stdio.h>

#define EXPECT(condition) ((condition) || rw_fail (error, RW_ERROR_INVALID, "not %s", #condition))

/* Calls come one at a time, but on several threads. */
static GMutex lock;
static GBytes *kept;
static char *noted;

static gboolean
ping (gpointer name, G_GNUC_UNUSED const CommonHealthPingArgs *args, CommonHealthPingResult *result,
      G_GNUC_UNUSED RwArena *arena, G_GNUC_UNUSED GError **error)
{
  result->success = rw_string (name);
  return TRUE;
}

static gboolean
keep (G_GNUC_UNUSED gpointer name, const VaultKeepArgs *args, VaultKeepResult *result,
      G_GNUC_UNUSED RwArena *arena, GError **error)
{
  static EveryRefusal refusal = { .code = 400 };
  if (args->sample == NULL || args->sample->every == NULL)
    {
      result->refusal = &refusal;
      return FALSE;
    }
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  g_clear_pointer (&kept, g_bytes_unref);
  return (kept = sample_encode (args->sample, RW_PROTOCOL_BINARY, error)) != NULL;
}

static gboolean
take (G_GNUC_UNUSED gpointer name, G_GNUC_UNUSED const VaultTakeArgs *args, VaultTakeResult *result,
      RwArena *arena, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  g_autoptr (GBytes) bytes = g_steal_pointer (&kept);
  if (!EXPECT (bytes != NULL))
    return FALSE;
  result->success = sample_decode (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes),
                                   RW_PROTOCOL_BINARY, NULL, arena, error);
  return result->success != NULL;
}

static gboolean
divide (G_GNUC_UNUSED gpointer name, const VaultDivideArgs *args, VaultDivideResult *result,
        G_GNUC_UNUSED RwArena *arena, G_GNUC_UNUSED GError **error)
{
  static CommonUnavailable unavailable = { { "zero", 4 } };
  if (args->b == 0)
    result->unavailable = &unavailable;
  else
    result->success = args->a / args->b;
  return TRUE;
}

static gboolean
note (G_GNUC_UNUSED gpointer name, const VaultNoteArgs *args, G_GNUC_UNUSED GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  g_free (noted);
  noted = g_strdup (args->text.data);
  return TRUE;
}

static gboolean
last_note (G_GNUC_UNUSED gpointer name, G_GNUC_UNUSED const VaultLastNoteArgs *args,
           VaultLastNoteResult *result, RwArena *arena, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  RwString text = rw_string (noted != NULL ? noted : "");
  const RwString *copy = rw_copy (&rw_string_descriptor, &text, arena, error);
  if (copy != NULL)
    result->success = *copy;
  return copy != NULL;
}

/* One port answers in every way. */
static gboolean
serve (int n_ways, GError **error)
{
  static const CommonHealthHandler health = { .ping = ping };
  static const VaultHandler vault = {
    .base = &health,
    .keep = keep,
    .take = take,
    .divide = divide,
    .note = note,
    .lastNote = last_note,
  };
  const RwRpcService services[] = {
    { .descriptor = &vault_descriptor, .handler = &vault, .user_data = "vault" },
    { .descriptor = &common_health_descriptor, .handler = &health, .user_data = "health" },
  };
  g_autoptr (RwRpcServer) server = rw_rpc_server_new (
      services, G_N_ELEMENTS (services), &(RwRpcServerOptions){ .address = "127.0.0.1:0" }, error);
  if (server == NULL)
    return FALSE;
  for (int i = 0; i < n_ways; i++)
    puts (strrchr (rw_rpc_server_get_address (server), ':') + 1);
  fflush (stdout);
  getchar ();
  return TRUE;
}

static RwServiceClient *
connect_in (const char *way, const char *port, const char *service, GError **error)
{
  const RwRpcClientOptions options = {
    .protocol = strstr (way, "json")      ? RW_PROTOCOL_APACHE_JSON
                : strstr (way, "compact") ? RW_PROTOCOL_COMPACT
                                          : RW_PROTOCOL_BINARY,
    .transport = strstr (way, "/unframed") ? RW_TRANSPORT_UNFRAMED
                 : strstr (way, "/header") ? RW_TRANSPORT_HEADER
                 : strstr (way, "/http")   ? RW_TRANSPORT_HTTP
                                           : RW_TRANSPORT_FRAMED,
    .zlib = strstr (way, "/zlib") != NULL,
    .service = service,
    .timeout_ms = 30000,
  };
  g_autofree char *address = g_strconcat ("127.0.0.1:", port, NULL);
  return rw_rpc_connect (address, &options, error);
}

static gboolean
pings_as (RwServiceClient *client, const char *name, RwArena *arena, GError **error)
{
  CommonHealthPingResult pinged;
  return common_health_call_ping (client, NULL, &pinged, arena, error)
         && EXPECT (g_str_equal (pinged.success.data, name));
}

static gboolean
call_unnamed (const char *way, const char *port, Sample *sample, RwArena *arena, GError **error)
{
  g_autoptr (RwServiceClient) client = connect_in (way, port, NULL, error);
  VaultKeepResult stored;
  VaultTakeResult taken;
  VaultDivideResult divided;
  const VaultKeepArgs full = { sample }, empty = { &(Sample){ 0 } };
  const VaultDivideArgs by_eight = { 1, 8 }, by_zero = { 1, 0 };
  return client != NULL && pings_as (client, "vault", arena, error)
         && vault_call_keep (client, &full, NULL, arena, error)
         && vault_call_take (client, NULL, &taken, arena, error)
         && EXPECT (equal (&sample_descriptor, sample, taken.success))
         && EXPECT (!vault_call_keep (client, &empty, &stored, arena, NULL))
         && EXPECT (stored.refusal != NULL && stored.refusal->code == 400)
         && vault_call_divide (client, &by_eight, &divided, arena, error)
         && EXPECT (divided.success == 0.125)
         && EXPECT (!vault_call_divide (client, &by_zero, &divided, arena, NULL))
         && EXPECT (divided.unavailable && g_str_equal (divided.unavailable->reason.data, "zero"));
}

static gboolean
call_health (const char *way, const char *port, RwArena *arena, GError **error)
{
  g_autoptr (RwServiceClient) client = connect_in (way, port, "Health", error);
  g_autoptr (GError) unknown = NULL;
  return client != NULL && pings_as (client, "health", arena, error)
         && EXPECT (!vault_call_take (client, NULL, NULL, arena, &unknown))
         && EXPECT (strstr (unknown->message, "(TApplicationException 1)") != NULL);
}

static gboolean
call_named (const char *way, const char *port, RwArena *arena, GError **error)
{
  g_autoptr (RwServiceClient) client = connect_in (way, port, "Vault", error);
  VaultLastNoteResult last;
  return client != NULL && vault_call_note (client, &(VaultNoteArgs){ rw_string (way) }, error)
         && vault_call_last_note (client, NULL, &last, arena, error)
         && EXPECT (g_str_equal (last.success.data, way));
}

static gboolean
call (const char *path, const char *way, const char *port, GError **error)
{
  g_autofree char *data = NULL;
  gsize size;
  if (!g_file_get_contents (path, &data, &size, error))
    return FALSE;
  g_autoptr (RwArena) arena = rw_arena_new ();
  Sample *sample = sample_decode (data, size, RW_PROTOCOL_BINARY, NULL, arena, error);
  return sample != NULL && call_unnamed (way, port, sample, arena, error)
         && call_health (way, port, arena, error) && call_named (way, port, arena, error);
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  if (g_str_equal (argv[1], "serve"))
    {
      if (!serve (argc - 2, &error))
        fprintf (stderr, "%s\n", error->message);
      return error != NULL;
    }

  for (int i = 3; i + 1 < argc; i += 2, g_clear_error (&error))
    puts (call (argv[2], argv[i], argv[i + 1], &error) ? "ok" : error->message);
  return 0;
}
