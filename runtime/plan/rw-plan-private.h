/* The plan: a flat list of lookups, and the places in the outputs where each result goes.
 * Back ends execute it, and know nothing of modules. */
#pragma once

#include "runtime/tables/rw-weight-private.h"

#include <recwire/rw-plan.h>

typedef struct
{
  char *name;
  gboolean weighted;        /* some lookup reads the batch's weights */
  gboolean refuses_weights; /* some lookup does not know whether it should */
  gboolean is_processed;    /* it refuses them because a processor would take them for positions */
  gboolean is_pooled;       /* some lookup gives a row for each sample */
  gsize plain_input;        /* the one that takes its bags as they come, plus 1; or 0 */
} RwPlanFeature;

/* A feature's bags, as some lookups read them. */
typedef struct
{
  gsize feature;
  const RwIdMap *id_map; /* nullable */
  gboolean has_padding;
  gint64 padding_id;
  gboolean is_sequence; /* each id is a bag of its own */
} RwPlanInput;

typedef struct
{
  gsize output, column;
} RwPlanDestination;

typedef struct
{
  gsize feature, input;
  gsize origin; /* its place in the plan that it was selected from, or else in its own */
  const RwWeight *table;
  const RwWeight *position_weights; /* nullable */
  gboolean mean, weighted;
  gboolean max, is_partial; /* as in RwPoolLookup */
  GArray *destinations;     /* RwPlanDestination; at least one */
} RwPlanLookup;

typedef struct
{
  char *name;
  RwRowFormat format;
  GPtrArray *keys;        /* char * */
  GArray *length_per_key; /* gsize */
  GArray *lookups;        /* gsize: the one that gives each key */
  gsize width;
} RwPlanOutput;

/* It borrows its weights from the modules that were lowered. */
typedef struct
{
  RwPlanFeature *features;
  gsize n_features;
  GHashTable *features_by_name; /* to RwPlanFeature * */

  RwPlanInput *inputs;
  gsize n_inputs;
  gboolean remaps_ids; /* if not, input i is feature i as it comes */

  RwPlanLookup *lookups;
  gsize n_lookups, n_destinations;
  gsize pooled_width; /* the dims of all lookups but the sequences, added up */

  RwPlanOutput *outputs;
  gsize n_outputs;
  gboolean gives_blocks; /* each output is the block of one lookup */
  gboolean is_selected;  /* it may lack some of its model's features */
} RwPlan;

/* Returns: (nullable): the input for each of whose ids @output has a row. */
static inline const RwPlanInput *
rw_plan_find_sequence (const RwPlan *self, const RwPlanOutput *output)
{
  const RwPlanInput *input
      = &self->inputs[self->lookups[g_array_index (output->lookups, gsize, 0)].input];
  return input->is_sequence ? input : NULL;
}

/* An empty plan, with room for this many lookups and outputs. */
RwPlan *rw_plan_new (gsize max_lookups, gsize max_outputs);
void rw_plan_free (RwPlan *self);

RwPlanLookup *rw_plan_add_lookup (RwPlan *self, const RwLookup *lookup);
RwPlanOutput *rw_plan_add_output (RwPlan *self, const char *name, RwRowFormat format);

/* Sends the result of @lookup to the next columns of @output. */
void rw_plan_connect (RwPlan *self, RwPlanLookup *lookup, RwPlanOutput *output, const char *key);

/* Returns: a hash of its features, outputs and columns. */
char *rw_plan_identify (const RwPlan *self);

/* A part of a plan. Left at zero, it is all of it. */
typedef struct
{
  const gsize *outputs; /* nullable: only these, in this order, and the lookups that they need */
  gsize n_outputs;

  /* Each lookup gets an fp32 output of its own, called a block: what a remote part gives. */
  gboolean as_blocks;

  /* Nullable: maps tables to a GPtrArray of the shards of them that a rank or a server has. Each
   * lookup becomes a block for each such shard. */
  GHashTable *table_shards;

  /* Each block is a plain sum, with a weight for each id or none, of ids that were routed to it. */
  gboolean as_sums;
} RwSelection;

/* The lookups keep their order. */
RwPlan *rw_plan_select (const RwPlan *plan, const RwSelection *selection);

/* Selects outputs by @names, which end with NULL. A module's path stands for all of its outputs. */
RwPlan *rw_plan_select_named (const RwPlan *plan, const char *const *names, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwPlan, rw_plan_free)

RwPlanBuilder *rw_plan_builder_new (void);
void rw_plan_builder_free (RwPlanBuilder *self);

/* Starts the module at @path. @inputs, which is nullable, lists the only modules whose blocks it
 * may find. Both are borrowed. */
void rw_plan_builder_begin_module (RwPlanBuilder *self, const char *path, gboolean reads_outputs,
                                   const char *const *inputs);

typedef gboolean (*RwProcessLookup) (gconstpointer processor, RwLookup *lookup, GError **error);

/* Lets @process change each lookup that the current module adds. */
void rw_plan_builder_set_processor (RwPlanBuilder *self, RwProcessLookup process,
                                    gconstpointer processor);

/* Makes the plan, without the outputs that were consumed or the lookups that only they needed. */
RwPlan *rw_plan_builder_finish (RwPlanBuilder *self, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwPlanBuilder, rw_plan_builder_free)
