/* Drafts of the modules' outputs, and how one module finds another's blocks. */
#include "runtime/base/rw-names.h"
#include "runtime/plan/rw-plan-private.h"
#include "runtime/wire/rw-fail.h"

struct _RwBlock
{
  RwLookup lookup;
  RwPlanLookup *planned; /* NULL until an output that survives needs it */
};

/* A block, as one module's output holds it. */
typedef struct
{
  const char *key;
  const char *module_path;
  RwBlock *block;
} Placement;

typedef struct
{
  const char *name;
  const char *module_path;
  RwRowFormat format;
  GPtrArray *placements;
} DraftOutput;

struct _RwPlanBuilder
{
  GStringChunk *strings;
  GHashTable *blocks;         /* a set of RwBlock */
  GPtrArray *outputs;         /* DraftOutput */
  GHashTable *offers;         /* key -> GPtrArray of the Placements that other modules may read */
  GHashTable *offers_by_path; /* a module's path -> its own part of @offers */
  GHashTable *consumed_paths; /* a set */

  /* The module that is being lowered. */
  const char *path;
  gboolean reads_outputs;
  GHashTable *inputs;      /* a set of paths; NULL for every module */
  RwProcessLookup process; /* nullable */
  gconstpointer processor;
  DraftOutput *output;
};

static guint
hash_block (gconstpointer block)
{
  const RwLookup *lookup = &((const RwBlock *) block)->lookup;
  return g_str_hash (lookup->feature) ^ g_direct_hash (lookup->table);
}

static gboolean
blocks_are_equal (gconstpointer first, gconstpointer second)
{
  const RwLookup *a = &((const RwBlock *) first)->lookup, *b = &((const RwBlock *) second)->lookup;
  return g_str_equal (a->feature, b->feature) && a->table == b->table && a->mean == b->mean
         && a->weighted == b->weighted && a->position_weights == b->position_weights
         && a->max == b->max && a->is_sequence == b->is_sequence && a->id_map == b->id_map
         && a->has_padding == b->has_padding && a->padding_id == b->padding_id;
}

static void
free_draft_output (gpointer data)
{
  DraftOutput *output = data;
  g_ptr_array_unref (output->placements);
  g_free (output);
}

static GHashTable *
new_offers (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify) g_ptr_array_unref);
}

RwPlanBuilder *
rw_plan_builder_new (void)
{
  RwPlanBuilder *self = g_new (RwPlanBuilder, 1);
  *self = (RwPlanBuilder){
    .strings = g_string_chunk_new (4096),
    .blocks = g_hash_table_new_full (hash_block, blocks_are_equal, g_free, NULL),
    .outputs = g_ptr_array_new_with_free_func (free_draft_output),
    .offers = new_offers (),
    .offers_by_path
    = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify) g_hash_table_unref),
    .consumed_paths = g_hash_table_new (g_str_hash, g_str_equal),
  };
  return self;
}

void
rw_plan_builder_free (RwPlanBuilder *self)
{
  g_hash_table_unref (self->consumed_paths);
  g_clear_pointer (&self->inputs, g_hash_table_unref);
  g_hash_table_unref (self->offers_by_path);
  g_hash_table_unref (self->offers);
  g_ptr_array_unref (self->outputs);
  g_hash_table_unref (self->blocks);
  g_string_chunk_free (self->strings);
  g_free (self);
}

void
rw_plan_builder_begin_module (RwPlanBuilder *self, const char *path, gboolean reads_outputs,
                              const char *const *inputs)
{
  self->path = path;
  self->reads_outputs = reads_outputs;
  self->process = NULL;
  self->output = NULL;
  g_hash_table_insert (self->offers_by_path, (gpointer) path, new_offers ());

  g_clear_pointer (&self->inputs, g_hash_table_unref);
  if (inputs != NULL)
    self->inputs = g_hash_table_new (g_str_hash, g_str_equal);
  for (; inputs != NULL && *inputs != NULL; inputs++)
    {
      g_hash_table_add (self->inputs, (gpointer) *inputs);
      g_hash_table_add (self->consumed_paths, (gpointer) *inputs);
    }
}

void
rw_plan_builder_set_processor (RwPlanBuilder *self, RwProcessLookup process,
                               gconstpointer processor)
{
  self->process = process;
  self->processor = processor;
}

const char *
rw_plan_builder_get_path (const RwPlanBuilder *self)
{
  return self->path;
}

static gboolean
check_lookup (const RwLookup *lookup, GError **error)
{
  if (lookup->feature == NULL || lookup->table == NULL)
    return rw_fail (error, RW_ERROR_INVALID, "a lookup needs a feature and a table");
  if (lookup->position_weights != NULL && lookup->position_weights->kind != RW_WEIGHT_KIND_PRELOAD)
    return rw_fail (error, RW_ERROR_INVALID, "the position weights '%s' are not a vector",
                    lookup->position_weights->name);
  if (lookup->table->kind == RW_WEIGHT_KIND_ID_MAP)
    return rw_fail (error, RW_ERROR_INVALID, "'%s' is not a table", lookup->table->name);

  gboolean scales = lookup->mean || lookup->weighted || lookup->position_weights != NULL;
  if (((lookup->max || lookup->is_sequence) && scales)
      || (lookup->is_sequence && (lookup->max || lookup->has_padding)))
    return rw_fail (error, RW_ERROR_INVALID,
                    "a sequence is not pooled, and the largest values take no mean or weights");
  return TRUE;
}

RwBlock *
rw_plan_builder_add_lookup (RwPlanBuilder *self, const RwLookup *lookup, GError **error)
{
  RwBlock wanted = { .lookup = *lookup };
  if (!check_lookup (&wanted.lookup, error)
      || (self->process != NULL && !self->process (self->processor, &wanted.lookup, error)))
    return NULL;
  wanted.lookup.mean = !!wanted.lookup.mean;
  wanted.lookup.weighted = wanted.lookup.weighted && wanted.lookup.position_weights == NULL;

  RwBlock *block = g_hash_table_lookup (self->blocks, &wanted);
  if (block == NULL)
    {
      wanted.lookup.feature = g_string_chunk_insert (self->strings, wanted.lookup.feature);
      block = g_memdup2 (&wanted, sizeof wanted);
      g_hash_table_add (self->blocks, block);
    }
  return block;
}

static RwBlock *
refuse_missing_key (RwPlanBuilder *self, const char *key, GError **error)
{
  if (g_hash_table_contains (self->offers, key))
    return rw_fail_null (error, RW_ERROR_NOT_FOUND, "none of its inputs gives the key '%s'", key);

  g_autofree char *hint = rw_names_hint (self->offers, key);
  return rw_fail_null (error, RW_ERROR_NOT_FOUND, "no pooled output has the key '%s'%s", key, hint);
}

static GPtrArray *
gather_from_inputs (RwPlanBuilder *self, const char *key)
{
  GPtrArray *gathered = g_ptr_array_new ();
  GHashTableIter iter;
  gpointer path;
  g_hash_table_iter_init (&iter, self->inputs);
  while (g_hash_table_iter_next (&iter, &path, NULL))
    {
      GHashTable *by_key = g_hash_table_lookup (self->offers_by_path, path);
      GPtrArray *offers = by_key != NULL ? g_hash_table_lookup (by_key, key) : NULL;
      if (offers != NULL)
        g_ptr_array_extend (gathered, offers, NULL, NULL);
    }
  return gathered;
}

RwBlock *
rw_plan_builder_find_block (RwPlanBuilder *self, const char *key, GError **error)
{
  g_return_val_if_fail (self->reads_outputs && key != NULL, NULL);

  /* Go through the key's offers or the module's inputs, whichever are fewer. */
  const GPtrArray *offers = g_hash_table_lookup (self->offers, key);
  g_autoptr (GPtrArray) gathered = NULL;
  if (offers != NULL && self->inputs != NULL && offers->len > g_hash_table_size (self->inputs))
    {
      gathered = gather_from_inputs (self, key);
      offers = gathered;
    }

  const Placement *found = NULL;
  for (guint i = 0; offers != NULL && i < offers->len; i++)
    {
      const Placement *offer = offers->pdata[i];
      if (self->inputs != NULL && !g_hash_table_contains (self->inputs, offer->module_path))
        continue;
      if (found != NULL && found->block != offer->block)
        return rw_fail_null (error, RW_ERROR_INVALID,
                             "the key '%s' is ambiguous: both '%s' and '%s' give it; list the "
                             "modules to read under \"inputs\"",
                             key, found->module_path, offer->module_path);
      found = offer;
    }
  if (found == NULL)
    return refuse_missing_key (self, key, error);

  g_hash_table_add (self->consumed_paths, (gpointer) found->module_path);
  return found->block;
}

gboolean
rw_plan_builder_begin_output (RwPlanBuilder *self, const char *name, RwRowLayout type,
                              GError **error)
{
  RwRowFormat format;
  if (!rw_row_format_from_layout (type, &format, error))
    return FALSE;
  if (rw_row_format_is_quantised (format))
    return rw_fail (error, RW_ERROR_UNSUPPORTED, "an output is fp32, fp16 or bf16, not %s",
                    rw_row_format_get_name (format));

  if (name == NULL)
    name = *self->path != '\0' ? self->path : "pooled";
  self->output = g_new (DraftOutput, 1);
  *self->output = (DraftOutput){
    .name = g_string_chunk_insert (self->strings, name),
    .module_path = self->path,
    .format = format,
    .placements = g_ptr_array_new_with_free_func (g_free),
  };
  g_ptr_array_add (self->outputs, self->output);
  return TRUE;
}

static void
offer_placement (GHashTable *by_key, Placement *placement)
{
  GPtrArray *offers = g_hash_table_lookup (by_key, placement->key);
  if (offers == NULL)
    {
      offers = g_ptr_array_new ();
      g_hash_table_insert (by_key, (gpointer) placement->key, offers);
    }

  /* A module's repeats of one block count once, so that they do not slow the search. */
  if (offers->len == 0 || ((Placement *) offers->pdata[offers->len - 1])->block != placement->block)
    g_ptr_array_add (offers, placement);
}

void
rw_plan_builder_append_block (RwPlanBuilder *self, const char *key, RwBlock *block)
{
  g_return_if_fail (self->output != NULL && key != NULL && block != NULL);

  Placement *placement = g_new (Placement, 1);
  *placement = (Placement){ g_string_chunk_insert (self->strings, key), self->path, block };
  g_ptr_array_add (self->output->placements, placement);
  if (!self->reads_outputs && !block->lookup.is_sequence)
    {
      offer_placement (self->offers, placement);
      offer_placement (g_hash_table_lookup (self->offers_by_path, self->path), placement);
    }
}

static void
plan_output (RwPlan *plan, const DraftOutput *draft)
{
  RwPlanOutput *output = rw_plan_add_output (plan, draft->name, draft->format);
  for (guint i = 0; i < draft->placements->len; i++)
    {
      const Placement *placement = draft->placements->pdata[i];
      RwBlock *block = placement->block;
      if (block->planned == NULL)
        block->planned = rw_plan_add_lookup (plan, &block->lookup);
      rw_plan_connect (plan, block->planned, output, placement->key);
    }
}

static gboolean
has_sequence (const DraftOutput *draft)
{
  for (guint i = 0; i < draft->placements->len; i++)
    if (((const Placement *) draft->placements->pdata[i])->block->lookup.is_sequence)
      return TRUE;
  return FALSE;
}

RwPlan *
rw_plan_builder_finish (RwPlanBuilder *self, GError **error)
{
  g_autoptr (RwPlan) plan = rw_plan_new (g_hash_table_size (self->blocks), self->outputs->len);
  g_autoptr (GHashTable) by_name = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < self->outputs->len; i++)
    {
      DraftOutput *draft = self->outputs->pdata[i];
      if (g_hash_table_contains (self->consumed_paths, draft->module_path))
        continue;

      const DraftOutput *namesake = g_hash_table_lookup (by_name, draft->name);
      if (namesake != NULL)
        return rw_fail_null (error, RW_ERROR_INVALID,
                             "the modules '%s' and '%s' both have an output named '%s'",
                             namesake->module_path, draft->module_path, draft->name);
      if (draft->placements->len == 0)
        return rw_fail_null (error, RW_ERROR_INVALID, "the output '%s' has no features",
                             draft->name);
      if (draft->placements->len > 1 && has_sequence (draft))
        return rw_fail_null (error, RW_ERROR_INVALID, "the output '%s' has more than its sequence",
                             draft->name);

      g_hash_table_insert (by_name, (gpointer) draft->name, draft);
      plan_output (plan, draft);
    }
  return g_steal_pointer (&plan);
}
