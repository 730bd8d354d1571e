#include "bench.h"
#include "runtime/serve/rw-processor.h"

#include <recwire/rw-server.h>

#define IDS_IN_ROTATION (4 << 20)
#define FRAME_LENGTH_BYTES 4

static RwKjtParts
list_keys (void)
{
  static char names[N_TABLES][sizeof "table_00"];
  static const char *keys[N_TABLES];
  for (int i = 0; i < N_TABLES; i++)
    {
      g_snprintf (names[i], sizeof names[i], "table_%d", i);
      keys[i] = names[i];
    }
  return (RwKjtParts){ .size = sizeof (RwKjtParts), .keys = keys, .n_keys = N_TABLES };
}

void
workload_init (Workload *self, gsize batch_size, gsize bag_length, gint64 n_rows)
{
  gsize n_bags = N_TABLES * batch_size, n_ids = n_bags * bag_length;
  gsize n_batches = IDS_IN_ROTATION / n_ids;
  *self = (Workload){
    .batch_size = batch_size,
    .bag_length = bag_length,
    .batches = g_ptr_array_new_with_free_func ((GDestroyNotify) rw_kjt_unref),
    .lengths = g_new (gint32, n_bags),
    .ids = g_new (gint64, n_batches * n_ids),
    .pooled = g_aligned_alloc (n_bags * DIM, sizeof (float), 64),
  };

  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  for (gsize i = 0; i < n_batches * n_ids; i++)
    self->ids[i] = (gint64) (g_rand_double (random) * (double) n_rows);
  for (gsize i = 0; i < n_bags; i++)
    self->lengths[i] = (gint32) bag_length;

  RwKjtParts parts = list_keys ();
  parts.lengths = RW_TENSOR (self->lengths, n_bags);
  for (gsize i = 0; i < n_batches; i++)
    {
      g_autoptr (GError) error = NULL;
      parts.values = RW_TENSOR (self->ids + i * n_ids, n_ids);
      RwKeyedJaggedTensor *batch = rw_kjt_new (&parts, &error);
      require (batch != NULL, &error);
      g_ptr_array_add (self->batches, batch);
    }
}

void
workload_clear (Workload *self)
{
  g_ptr_array_unref (self->batches);
  g_free (self->lengths);
  g_free (self->ids);
  g_aligned_free (self->pooled);
}

void
workload_run (Workload *self, RwContext *context, gsize call)
{
  g_autoptr (GError) error = NULL;
  const DLTensor *output = RW_TENSOR (self->pooled, self->batch_size, (gint64) N_TABLES * DIM);
  require (rw_context_forward (context, self->batches->pdata[call % self->batches->len], output, 1,
                               &error),
           &error);
}

static GBytes *
encode_request (const Workload *self, gsize index, const char *model_id, GError **error)
{
  RwString keys[N_TABLES];
  for (int i = 0; i < N_TABLES; i++)
    keys[i] = rw_string (list_keys ().keys[i]);

  gsize n_bags = N_TABLES * self->batch_size, n_ids = n_bags * self->bag_length;
  RwPackedIntegers values
      = { RW_INTEGER_TYPE_INT64,
          { (const guint8 *) (self->ids + index * n_ids), n_ids * sizeof (gint64) } };
  RwPackedIntegers lengths
      = { RW_INTEGER_TYPE_INT32, { (const guint8 *) self->lengths, n_bags * sizeof (gint32) } };
  RwLookupRequest request = {
    .batch = &(RwPackedBatch){ .keys = { .items = keys, .length = N_TABLES },
                               .values = &values,
                               .lengths = &lengths },
    .model_id = rw_string (model_id),
    .has = { .model_id = true, .bad_ids = true, .truncate = true },
  };
  return rw_encode_message (&(RwMessageHeader){ rw_string ("lookup"), RW_MESSAGE_CALL, 0 },
                            &rw_lookup_service_lookup_args_descriptor,
                            &(RwLookupServiceLookupArgs){ .request = &request }, RW_PROTOCOL_BINARY,
                            error);
}

GPtrArray *
workload_encode_frames (const Workload *self, RwModel *served)
{
  GPtrArray *frames = g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);
  for (guint i = 0; i < self->batches->len; i++)
    {
      g_autoptr (GError) error = NULL;
      GBytes *request = encode_request (self, i, rw_model_get_id (served), &error);
      require (request != NULL, &error);
      GByteArray *frame = g_bytes_unref_to_array (request);
      g_byte_array_prepend (frame, (guint8 *) &(guint32){ GUINT32_TO_BE (frame->len) },
                            FRAME_LENGTH_BYTES);
      g_ptr_array_add (frames, g_byte_array_free_to_bytes (frame));
    }
  return frames;
}

FrameSizes
workload_measure_frames (const Workload *self, RwModel *served)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) request = encode_request (self, 0, rw_model_get_id (served), &error);
  require (request != NULL, &error);
  g_autoptr (RwServedModel) model = rw_served_model_new (served, &(RwContextOptions){ 0 }, &error);
  require (model != NULL, &error);

  g_autoptr (RwServerState) server
      = rw_server_state_new (model, RW_MAX_MESSAGE_BYTES, RW_MAX_MESSAGE_BYTES);
  g_autoptr (RwLookupProcessor) processor = rw_lookup_processor.open (server);
  RwBinary frame = { g_bytes_get_data (request, NULL), g_bytes_get_size (request) };
  RwMessagePieces reply;
  require (
      rw_lookup_processor.answer (processor, &(RwRpcRequest){ .message = frame }, &reply, &error)
          && rw_server_state_get_counters (server).lookups == 1,
      &error);

  FrameSizes sizes = { FRAME_LENGTH_BYTES + frame.length, FRAME_LENGTH_BYTES };
  for (gsize i = 0; i < reply.length; i++)
    sizes.reply += reply.items[i].length;
  return sizes;
}
