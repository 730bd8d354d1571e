/* A lookup server's replies, as a client reads them, with no socket. An input's first byte chooses
 * the server, the protocol and the batch, and the rest is the reply to the client's first call.
 * Whatever that reply was, the next true one gives the local model's outputs. */
#include "runtime/rpc/rw-rpc-client.h"
#include "runtime/wire/rw-value.h"
#include "tests/fuzz/servers.h"

#include <recwire/rw-remote.h>

#define ADDRESS "unused:1"

/* Two samples, with and without inverse indices. */
#define BATCHES                                                                       \
  "[{'keys': ['a', 'b', 'c', 'd'], 'lengths': [1, 1, 1, 1, 1, 1, 1, 1], "             \
  "  'values': [0, 1, 2, 3, 4, 0, 1, 2]}, "                                           \
  " {'keys': ['a', 'b', 'c', 'd'], 'lengths': [1, 1, 1, 1], 'values': [0, 1, 2, 3], " \
  "  'stride_per_key_per_rank': [[1], [1], [1], [1]], "                               \
  "  'inverse_indices': [['a', 'b', 'c', 'd'], [[0, 0], [0, 0], [0, 0], [0, 0]]]}]"

/* The bits of the first byte. */
enum
{
  FROM_REMOTE_PART = 1 << 0,
  IN_COMPACT = 1 << 1,
  WITH_INVERSE_INDICES = 1 << 2,
  TO_DESCRIBE = 1 << 3, /* else to a lookup */
};

static RwServerState *servers[FUZZ_N_SERVERS];
static GPtrArray *batches;
static GPtrArray *expected[2]; /* for each batch */

static RwServerState *server;
static GBytes *false_reply; /* nullable: what the next call gets */

static GBytes *true_reply; /* it is kept, as the client borrows from it */

__typeof__ (rw_rpc_client_send) __wrap_rw_rpc_client_send;
__typeof__ (rw_rpc_client_receive) __wrap_rw_rpc_client_receive;

gboolean
__wrap_rw_rpc_client_send (G_GNUC_UNUSED RwRpcClient *client, GBytes *request,
                           G_GNUC_UNUSED gsize max_reply_bytes, G_GNUC_UNUSED gint64 deadline,
                           GError **error)
{
  g_bytes_unref (true_reply);
  true_reply = fuzz_answer (server, rw_binary_from_bytes (request), error);
  EXPECT_OK (true_reply, *error);
  return TRUE;
}

GBytes *
__wrap_rw_rpc_client_receive (G_GNUC_UNUSED RwRpcClient *const *clients, gsize n_clients,
                              G_GNUC_UNUSED gint64 deadline, gsize *which,
                              G_GNUC_UNUSED GError **error)
{
  *which = 0;
  if (n_clients == 0)
    return NULL;
  return false_reply != NULL ? g_steal_pointer (&false_reply) : g_bytes_ref (true_reply);
}

void
fuzz_set_up (void)
{
  fuzz_start_servers (servers);

  GError *error = NULL;
  g_autoptr (GBytes) json
      = g_bytes_new_take (g_strdelimit (g_strdup (BATCHES), "'", '"'), strlen (BATCHES));
  batches = rw_kjt_parse_batches (json, NULL, &error);
  EXPECT_OK (batches, error);
  g_autoptr (RwContext) local = rw_context_new (servers[0]->model->model, NULL, &error);
  EXPECT_OK (local, error);
  for (gsize i = 0; i < G_N_ELEMENTS (expected); i++)
    {
      expected[i] = rw_context_run (local, batches->pdata[i], &error);
      EXPECT_OK (expected[i], error);
    }
}

static void
check_true_reply (RwContext *context, gsize batch)
{
  GError *error = NULL;
  g_autoptr (GPtrArray) outputs = rw_context_run (context, batches->pdata[batch], &error);
  EXPECT_OK (outputs, error);
  for (guint i = 0; i < outputs->len; i++)
    {
      const DLTensor *found = rw_keyed_tensor_get_values (outputs->pdata[i]);
      const DLTensor *wanted = rw_keyed_tensor_get_values (expected[batch]->pdata[i]);
      EXPECT (
          memcmp (found->data, wanted->data, wanted->shape[0] * wanted->shape[1] * sizeof (float))
          == 0);
    }
}

void
fuzz_one (GBytes *input)
{
  RwBinary bytes = rw_binary_from_bytes (input);
  if (bytes.length == 0)
    return;
  guint8 choices = bytes.data[0];
  g_autoptr (GBytes) reply = g_bytes_new (bytes.data + 1, bytes.length - 1);
  server = servers[(choices & FROM_REMOTE_PART) != 0];

  GError *error = NULL;
  const RwRemoteOptions options
      = { sizeof options,
          .protocol = choices & IN_COMPACT ? RW_PROTOCOL_COMPACT : RW_PROTOCOL_BINARY };
  false_reply = choices & TO_DESCRIBE ? g_bytes_ref (reply) : NULL;
  g_autoptr (RwModel) model = rw_model_open_remote (FUZZ_COMPUTE_PART, ADDRESS, &options, &error);
  if (choices & TO_DESCRIBE)
    {
      MAY_FAIL (model, error);
      return;
    }
  EXPECT_OK (model, error);
  g_autoptr (RwContext) context = rw_context_new (model, NULL, &error);
  EXPECT_OK (context, error);

  gsize batch = (choices & WITH_INVERSE_INDICES) != 0;
  false_reply = g_bytes_ref (reply);
  g_autoptr (GPtrArray) outputs = rw_context_run (context, batches->pdata[batch], &error);
  MAY_FAIL (outputs, error);
  EXPECT (false_reply == NULL);
  check_true_reply (context, batch);
}
