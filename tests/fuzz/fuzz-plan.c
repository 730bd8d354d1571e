/* Shard plans. One that fits its model can be saved and read again, and its ranks can load. */
#include "runtime/shard/rw-peers.h"
#include "tests/fuzz/models.h"

#define FIXTURE "regroup-fp-ebc"

static RwModel *model;

void
fuzz_set_up (void)
{
  model = fuzz_open_fixture (FIXTURE);
}

static RwShardPlan *
decode (GBytes *json, RwArena *arena, GError **error)
{
  return rw_shard_plan_decode (g_bytes_get_data (json, NULL), g_bytes_get_size (json),
                               RW_PROTOCOL_JSON, NULL, arena, error);
}

static GBytes *
describe (const RwShardPlan *plan, RwArena *arena, GError **error)
{
  const RwRankDescriptions *ranks = rw_model_describe_shards (model, plan, arena, error);
  return ranks != NULL
             ? rw_encode (&rw_rank_descriptions_descriptor, ranks, RW_PROTOCOL_JSON, error)
             : NULL;
}

void
fuzz_one (GBytes *input)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  GError *error = NULL;
  const RwShardPlan *plan = decode (input, arena, &error);
  g_autoptr (GBytes) description = plan != NULL ? describe (plan, arena, &error) : NULL;
  if (!SUCCEEDS (description, error))
    return;

  EXPECT_OK (rw_shard_plan_save (plan, "plan", &error), error);
  g_autoptr (GBytes) saved = fuzz_read_file ("plan");
  plan = decode (saved, arena, &error);
  g_autoptr (GBytes) again = plan != NULL ? describe (plan, arena, &error) : NULL;
  EXPECT_OK (again, error);
  EXPECT (g_bytes_equal (description, again));

  for (gint32 rank = 0; rank < MIN (plan->ranks, 4); rank++)
    {
      g_autoptr (RwModelShard) shard = rw_model_shard_open (FIXTURE, plan, rank, NULL, &error);
      EXPECT_OK (shard, error);
    }
}
