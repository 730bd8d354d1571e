/* Faults in librecwire and librecwire-wire. */
#include "runtime/shard/rw-peers.h"
#include "tests/faults/jobs.h"

#include <glib/gstdio.h>

static gboolean export(G_GNUC_UNUSED GByteArray *result, int layout, GError **error)
{
  return export_with_sample (given.outputs[0], layout, error);
}

static void
exporting (void)
{
  fail_each_call (export, RW_ROW_LAYOUT_FP32, "pwrite64");
  fail_each_call (export, RW_ROW_LAYOUT_INT4, "fsync");
}

static gboolean
save_weights (G_GNUC_UNUSED GByteArray *result, int packing, GError **error)
{
  const RwSaveWeightsOptions options
      = { sizeof options, &(RwRowLayout){ RW_ROW_LAYOUT_INT8 }, .packing = packing };
  return rw_model_save_weights (given.model, given.outputs[0], &options, error);
}

static void
saving_weights (void)
{
  fail_each_call (save_weights, RW_PACKING_SPLIT, "fallocate64");
}

static gboolean
split (G_GNUC_UNUSED GByteArray *result, G_GNUC_UNUSED int variant, GError **error)
{
  return rw_split_model_file (given.model_path, given.outputs[0], given.outputs[1], NULL, NULL,
                              error);
}

static void
splitting (void)
{
  fail_each_call (split, 0, "rename");
}

static gboolean
write_delta (const char *path, GError **error)
{
  g_autoptr (RwWeightSource) source = rw_safetensors_open (given.weights_path, error);
  g_autoptr (RwDeltaWriter) writer = source ? rw_delta_writer_new (given.model_path, error) : NULL;
  return writer != NULL
         && rw_delta_writer_note_ids (writer, rw_kjt_get_key (given.batch, 0), (gint64[]){ 1 }, 1,
                                      error)
         && rw_delta_writer_write (writer, path, &(RwExportOptions){ .source = source }, error);
}

static gboolean
update (GByteArray *result, G_GNUC_UNUSED int variant, GError **error)
{
  const char *delta = rw_test_scratch_path ("delta.rwm");
  const RwOpenOptions options = { .takes_deltas = TRUE };
  g_autoptr (RwModel) model = rw_model_open_with_options (given.model_path, &options, error);
  gboolean ok = model != NULL && write_delta (delta, error)
                && rw_model_apply_delta (model, delta, error)
                && run_and_recover (result, model, NULL, error)
                && rw_apply_deltas (given.model_path, delta, given.outputs[0], NULL, NULL, error);
  g_unlink (delta);
  return ok;
}

static void
updating (void)
{
  fail_each_call (update, 0, "posix_memalign");
}

static gboolean
open_and_check (GByteArray *result, int load, GError **error)
{
  const RwOpenOptions options = { sizeof options, .load = load };
  g_autoptr (RwModel) model = rw_model_open_with_options (given.model_path, &options, error);
  g_autoptr (RwArena) arena = rw_arena_new ();
  const RwModelDescription *description
      = model != NULL ? rw_model_describe (model, NULL, arena, error) : NULL;
  return description != NULL
         && append_bytes (result,
                          rw_model_description_encode (description, RW_PROTOCOL_JSON, error))
         && rw_verify_model_file (given.model_path, NULL, NULL, error)
         && rw_model_replay_sample (model, &(RwReplayReport){ .size = sizeof (RwReplayReport) },
                                    error);
}

static void
opening_and_verifying (void)
{
  fail_each_call (open_and_check, RW_LOAD_MAP, "g_mapped_file_new_from_fd");
  fail_each_call (open_and_check, RW_LOAD_ON_DEMAND, "g_try_malloc0");
  fail_each_call (open_and_check, RW_LOAD_PREFAULT, "pread64");
  fail_each_call (open_and_check, RW_LOAD_HUGE_PAGES, "mmap64");
}

static gboolean
convert_config (GByteArray *result, int protocol, GError **error)
{
  g_autoptr (GBytes) bytes
      = rw_model_config_serialize (rw_model_get_config (given.on_meta), protocol, error);
  g_autoptr (RwModelConfig) config = bytes != NULL ? rw_model_config_parse (bytes, error) : NULL;
  return config != NULL && append_bytes (result, g_bytes_ref (bytes))
         && rw_model_config_save (config, given.outputs[0], protocol, error);
}

static void
encoding_and_decoding (void)
{
  fail_each_call (convert_config, RW_PROTOCOL_BINARY, "g_try_realloc");
  fail_each_call (convert_config, RW_PROTOCOL_COMPACT, "g_try_malloc");
  fail_each_call (convert_config, RW_PROTOCOL_JSON, "cJSON");
}

static gboolean
forward (GByteArray *result, int n_threads, GError **error)
{
  const RwContextOptions options = { sizeof options, .n_threads = n_threads };
  g_autoptr (RwModel) model
      = rw_model_new (rw_model_get_config (given.on_meta), &rw_device_cpu, error);
  return model != NULL && run_and_recover (result, model, &options, error);
}

static void
running (void)
{
  fail_each_call (forward, 1, "posix_memalign");
  fail_each_call (forward, 3, "pthread_create");
}

static gboolean
rearrange_batch (GByteArray *result, G_GNUC_UNUSED int variant, GError **error)
{
  g_autoptr (GPtrArray) batches = rw_kjt_parse_batches (given.batch_json, NULL, error);
  g_autoptr (RwKeyedJaggedTensor) permuted
      = batches != NULL ? rw_kjt_permute (batches->pdata[0], (gsize[]){ 1, 0, 1 }, 3, error) : NULL;
  g_autoptr (GPtrArray) parts
      = permuted != NULL ? rw_kjt_split (permuted, (gsize[]){ 1, 2 }, 2, error) : NULL;
  g_autoptr (RwKeyedJaggedTensor) joined
      = parts != NULL ? rw_kjt_concat ((const RwKeyedJaggedTensor *const *) parts->pdata, 2, error)
                      : NULL;
  return joined != NULL && append_tensor (result, rw_kjt_get_values (joined))
         && append_tensor (result, rw_kjt_get_offsets (joined, error));
}

static gboolean
read_joined_batch (GByteArray *result, G_GNUC_UNUSED int variant, GError **error)
{
  g_autoptr (GBytes) json
      = json_bytes ("{'join': [{'keys': ['a'], 'lengths': [1], 'values': [1]}, "
                    "{'keys': ['b'], 'lengths': [1], 'values': [2], 'weights': [3]}]}");
  g_autoptr (GPtrArray) batches = rw_kjt_parse_batches (json, NULL, error);
  return batches != NULL && append_tensor (result, rw_kjt_get_weights (batches->pdata[0]));
}

static void
reading_and_rearranging_a_batch (void)
{
  fail_each_call (rearrange_batch, 0, "posix_memalign");
  fail_each_call (read_joined_batch, 0, "posix_memalign");
}

static gboolean
shard (G_GNUC_UNUSED GByteArray *result, int sharding, GError **error)
{
  const RwShardOptions options = { sizeof options, .sharding = &(RwSharding){ sharding } };
  g_autoptr (RwArena) arena = rw_arena_new ();
  const RwShardPlan *plan = rw_model_plan_shards (given.on_meta, 2, &options, arena, error);
  g_autoptr (RwModelShard) part
      = plan != NULL ? rw_model_shard_open (given.model_path, plan, 1, NULL, error) : NULL;
  return part != NULL && rw_model_describe_shards (given.on_meta, plan, arena, error) != NULL
         && rw_shard_plan_save (plan, given.outputs[0], error);
}

static void
planning_and_loading_shards (void)
{
  fail_each_call (shard, RW_SHARDING_ROW, "pread64");
  fail_each_call (shard, RW_SHARDING_COLUMN, "rw_arena_alloc");
}

static gboolean
exchange_alone (G_GNUC_UNUSED RwPeers *self, G_GNUC_UNUSED gconstpointer sent,
                G_GNUC_UNUSED const gsize *sent_starts, G_GNUC_UNUSED gpointer received,
                G_GNUC_UNUSED const gsize *received_starts, G_GNUC_UNUSED GError **error)
{
  return TRUE;
}

static gboolean
stay_in_touch (G_GNUC_UNUSED GError **error)
{
  return TRUE;
}

static gboolean
agree_alone (G_GNUC_UNUSED RwPeers *self, gboolean ok, G_GNUC_UNUSED GError **error)
{
  return ok;
}

static RwShardedContext *
open_lone_rank (RwSharding sharding, GError **error)
{
  const RwShardOptions options = { sizeof options, .sharding = &sharding };
  g_autoptr (RwArena) arena = rw_arena_new ();
  const RwShardPlan *plan = rw_model_plan_shards (given.on_meta, 1, &options, arena, error);
  g_autoptr (RwModelShard) part
      = plan != NULL ? rw_model_shard_open (given.model_path, plan, 0, NULL, error) : NULL;
  if (part == NULL)
    return NULL;

  const RwPeers peers
      = { 0, 1, exchange_alone, agree_alone, stay_in_touch, (void (*) (RwPeers *)) g_free };
  return rw_sharded_context_new (g_memdup2 (&peers, sizeof peers), part, NULL, error);
}

static gboolean
forward_sharded (GByteArray *result, int sharding, GError **error)
{
  g_autoptr (RwShardedContext) context = open_lone_rank (sharding, error);
  if (context == NULL)
    return FALSE;
  if (append_outputs (result, rw_sharded_context_run (context, given.batch, error)))
    return TRUE;

  /* The context can go on. */
  faults_stop ();
  CHECK (append_outputs (result, rw_sharded_context_run (context, given.batch, NULL)));
  return FALSE;
}

static void
running_sharded (void)
{
  fail_each_call (forward_sharded, RW_SHARDING_ROW, "posix_memalign");
  fail_each_call (forward_sharded, RW_SHARDING_REPLICATED, "posix_memalign");
}

RW_TEST_MAIN (RW_TEST (exporting), RW_TEST (saving_weights), RW_TEST (splitting),
              RW_TEST (updating), RW_TEST (opening_and_verifying), RW_TEST (encoding_and_decoding),
              RW_TEST (running), RW_TEST (reading_and_rearranging_a_batch),
              RW_TEST (planning_and_loading_shards), RW_TEST (running_sharded))
