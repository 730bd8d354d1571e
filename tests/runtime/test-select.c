/* Sub-plans, run through the pipeline. Row i of each table is filled with i + 1. */
#include "runtime/forward/rw-forward.h"
#include "tests/runtime/models.h"

#define TABLES EBC ("'tables': [" TABLE ("a", 9, 2, "") ", " TABLE ("b", 9, 1, "") "]")
#define GROUPS \
  MODULE ("KTRegroupAsDict", "'groups': [['a', 'b'], ['b', 'b'], ['a']], 'keys': ['x', 'y', 'z']")
#define MODEL "{'modules': {'e': " TABLES ", 'r': " GROUPS "}}"
#define BATCH "{'keys': ['a', 'b'], 'lengths': [1, 1, 1, 1], 'values': [0, 1, 2, 3]}"

/* @expected lists each output's name and values. */
static void
check_selection (RwSelection selection, const char *batch_json, const char *expected)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (RwModel) model = open_counting_model (MODEL, NULL);
  g_autoptr (RwPlan) plan = rw_plan_select (model->plan, &selection);
  g_autoptr (RwForward) forward = rw_forward_new_for_model (model, plan, NULL, &error);
  REQUIRE_OK (forward, error);
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch (batch_json);
  g_autoptr (GPtrArray) outputs
      = rw_forward_to_new_outputs (forward, batch, &(RwCounts){ 0 }, &error);
  REQUIRE_OK (outputs, error);

  g_autoptr (GString) found = g_string_new (NULL);
  for (guint i = 0; i < outputs->len; i++)
    {
      const DLTensor *values = rw_keyed_tensor_get_values (outputs->pdata[i]);
      g_string_append_printf (found, "%s%s:", i > 0 ? " " : "", plan->outputs[i].name);
      for (gint64 j = 0; j < values->shape[0] * values->shape[1]; j++)
        g_string_append_printf (found, " %g", ((const float *) values->data)[j]);
    }
  CHECK_STR (found->str, expected);
}

static void
an_empty_selection_is_the_whole_plan (void)
{
  check_selection ((RwSelection){ 0 }, BATCH, "x: 1 1 3 2 2 4 y: 3 3 4 4 z: 1 1 2 2");
}

static void
outputs_come_in_the_order_that_they_are_named (void)
{
  check_selection ((RwSelection){ (gsize[]){ 2, 0 }, .n_outputs = 2 }, BATCH,
                   "z: 1 1 2 2 x: 1 1 3 2 2 4");
}

static void
some_outputs_need_only_their_own_features (void)
{
  check_selection ((RwSelection){ (gsize[]){ 1 }, .n_outputs = 1 },
                   "{'keys': ['b'], 'lengths': [1, 1], 'values': [2, 3]}", "y: 3 3 4 4");
}

static void
a_lookup_gives_one_block_with_a_row_for_each_bag (void)
{
  check_selection ((RwSelection){ .as_blocks = TRUE },
                   "{'keys': ['a', 'b'], 'lengths': [1, 1, 1, 1], 'values': [0, 1, 2, 3], "
                   "'stride_per_key_per_rank': [[1], [3]]}",
                   "a@e.embedding_bags.a.weight: 1 1 b@e.embedding_bags.b.weight: 2 3 4");
}

RW_TEST_MAIN (RW_TEST (an_empty_selection_is_the_whole_plan),
              RW_TEST (outputs_come_in_the_order_that_they_are_named),
              RW_TEST (some_outputs_need_only_their_own_features),
              RW_TEST (a_lookup_gives_one_block_with_a_row_for_each_bag))
