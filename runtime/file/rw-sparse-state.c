/* A checkpoint is used whole or refused. Its keys show which of its tensors are sparse state. */
#include "runtime/file/rw-state-dict.h"
#include "runtime/model/rw-model-private.h"
#include "runtime/wire/rw-fail.h"

/* Every run of steps in a sparse key is looked up, so their number has a limit. */
#define MAX_STEPS 256

typedef enum
{
  KIND_OTHER,
  KIND_TABLE,
  KIND_MODIFIER,   /* changes the ids or the weights that reach tables */
  KIND_ATTACHMENT, /* a modifier if its module has tables; otherwise its name says too little */
} Kind;

typedef struct
{
  Kind kind;
  char *unwrapped;
  char *owner; /* the path of its module, or of the TorchRec module that wraps that one */
} Key;

static void
clear_key (Key *self)
{
  g_free (self->unwrapped);
  g_free (self->owner);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Key, clear_key)

/* The attributes in which TorchRec's modules keep a collection, and what they apply before it. */
static const char *const collection_steps[]
    = { "_embedding_module", "_embedding_bag_collection", "_embedding_collection", NULL };
static const char *const attachment_steps[] = { "_managed_collision_collection", "_itep_module",
                                                "_feature_processors", "feature_processor", NULL };

/* An optimiser's state has further steps after the key of its parameter. */
static Kind
classify (char *const *steps, gsize n_left)
{
  if (rw_key_step_holds_tables (steps[0]) && n_left == 3 && g_str_equal (steps[2], "weight"))
    return KIND_TABLE;
  if (g_str_equal (steps[0], "_managed_collision_modules") || g_str_has_prefix (steps[0], "_mch_")
      || g_str_has_prefix (steps[0], "_hash_zch_")
      || g_str_has_suffix (steps[0], "_itp_address_lookup")
      || (g_str_equal (steps[0], "position_weights") && n_left == 2)
      || (g_str_equal (steps[0], "position_weight") && n_left == 1))
    return KIND_MODIFIER;
  return g_strv_contains (attachment_steps, steps[0]) ? KIND_ATTACHMENT : KIND_OTHER;
}

static Key
parse_key (const char *text)
{
  Key key = { .unwrapped = rw_key_unwrap (text) };
  g_auto (GStrv) steps = g_strsplit (key.unwrapped, ".", -1);
  gsize n_steps = g_strv_length (steps), n_owner_steps = 0;
  for (gsize i = 0; i < n_steps && (key.kind == KIND_OTHER || key.kind == KIND_ATTACHMENT); i++)
    {
      Kind kind = classify (steps + i, n_steps - i);
      if (key.kind == KIND_OTHER || kind == KIND_TABLE)
        n_owner_steps = i;
      if (kind != KIND_OTHER)
        key.kind = kind;
    }

  while (n_owner_steps > 0 && g_strv_contains (collection_steps, steps[n_owner_steps - 1]))
    n_owner_steps--;
  gsize length = 0;
  for (gsize i = 0; i < n_owner_steps; i++)
    length += strlen (steps[i]) + (i > 0);
  key.owner = g_strndup (key.unwrapped, length);
  return key;
}

typedef struct
{
  RwWeightSource *source;
  char *prefix; /* nullable: unwrapped, if the caller chose one part of the checkpoint */

  /* Sets of unwrapped names and paths. */
  GHashTable *weights, *id_maps, *excluded, *owners, *used_owners;
} Audit;

static GHashTable *
new_set (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
}

/* Whether @set has a run of whole steps of @key that starts in its owner's path, or just after. */
static gboolean
mentions (const Key *key, GHashTable *set)
{
  g_autofree char *copy = g_strconcat (key->unwrapped, ".", NULL);
  const char *last = copy + strlen (key->owner) + (*key->owner != '\0');
  for (char *start = copy; start <= last; start = strchr (start, '.') + 1)
    for (char *end = strchr (start, '.'); end != NULL; end = strchr (end + 1, '.'))
      {
        *end = '\0';
        gboolean is_there = g_hash_table_contains (set, start);
        *end = '.';
        if (is_there)
          return TRUE;
      }
  return FALSE;
}

/* What else an id map saves changes no lookup: counts, times and the record of its layout. */
static gboolean
is_for_training (const Key *key)
{
  return !g_str_has_suffix (key->unwrapped, "._mch_sorted_raw_ids")
         && !g_str_has_suffix (key->unwrapped, "._hash_zch_identities");
}

static gboolean
is_outside_prefix (const Audit *self, const Key *key)
{
  return self->prefix != NULL && *self->prefix != '\0'
         && !(g_str_has_prefix (key->unwrapped, self->prefix)
              && key->unwrapped[strlen (self->prefix)] == '.');
}

/* A dense layer may be in a module called `embeddings`, as a transformer's LayerNorm is. */
static gboolean
is_vector (const Audit *self, const char *text)
{
  RwTensorInfo info = { 0 };
  return self->source->describe (self->source, text, &info, NULL) && info.n_dims < 2;
}

static gboolean
refuse_other_module (const Audit *self, const char *text, const Key *key, GError **error)
{
  gboolean is_whole_module
      = *key->owner != '\0' && !g_hash_table_contains (self->used_owners, key->owner);
  return rw_fail (error, RW_ERROR_INVALID,
                  "%s has the sparse weight '%s', which the config does not account for; add it "
                  "to the config, or exclude '%s'",
                  self->source->label, text, is_whole_module ? key->owner : key->unwrapped);
}

static gboolean
check_key (const Audit *self, const char *text, GError **error)
{
  g_auto (Key) key = parse_key (text);
  if (key.kind == KIND_OTHER)
    return TRUE;
  g_auto (GStrv) steps = g_strsplit (key.unwrapped, ".", MAX_STEPS + 1);
  if (g_strv_length (steps) > MAX_STEPS)
    return rw_fail (error, RW_ERROR_LIMIT, "%s: a sparse weight's key has more than %d steps",
                    self->source->label, MAX_STEPS);

  /* It is one of the model's weights, another copy of one, or an optimiser's state for one. */
  if (mentions (&key, self->weights))
    return TRUE;
  if (key.kind == KIND_MODIFIER && is_for_training (&key) && mentions (&key, self->id_maps))
    return TRUE;

  if (key.kind == KIND_TABLE || !g_hash_table_contains (self->used_owners, key.owner))
    {
      if (key.kind == KIND_ATTACHMENT || mentions (&key, self->excluded))
        return TRUE;
      if (g_hash_table_contains (self->owners, key.owner))
        return is_outside_prefix (self, &key) || (key.kind == KIND_TABLE && is_vector (self, text))
               || refuse_other_module (self, text, &key, error);
    }
  return rw_fail (error, RW_ERROR_INVALID,
                  "%s has '%s', which changes the ids or the weights that reach a table, but the "
                  "config does not account for it; the tables alone would give wrong values",
                  self->source->label, text);
}

static void
add_owners (GHashTable *owners, const char *const *keys)
{
  for (; *keys != NULL; keys++)
    {
      g_auto (Key) key = parse_key (*keys);
      if (key.kind == KIND_TABLE)
        g_hash_table_add (owners, g_steal_pointer (&key.owner));
    }
}

static void
add_unwrapped (GHashTable *set, const char *const *names)
{
  for (; names != NULL && *names != NULL; names++)
    g_hash_table_add (set, rw_key_unwrap (*names));
}

static void
add_module_of (GHashTable *set, const char *key)
{
  const char *dot = strrchr (key, '.');
  g_autofree char *module = g_strndup (key, dot != NULL ? dot - key : 0);
  g_hash_table_add (set, rw_key_unwrap (module));
}

gboolean
rw_check_no_sparse_state_is_left (const RwModel *model, const RwExportOptions *options,
                                  char *const *keys, GError **error)
{
  RwWeightSource *source = options->source;
  if (source->keys == NULL)
    return TRUE;

  g_autofree char *prefix
      = options->weights_prefix ? rw_key_unwrap (options->weights_prefix) : NULL;
  g_autoptr (GHashTable) weights = new_set (), id_maps = new_set (), excluded = new_set ();
  g_autoptr (GHashTable) owners = new_set (), used_owners = new_set ();
  for (guint i = 0; i < model->tables.weights->len; i++)
    {
      const RwWeight *weight = model->tables.weights->pdata[i];
      add_unwrapped (weights, (const char *[]){ keys[i], weight->name, weight->alias, NULL });
      if (weight->kind == RW_WEIGHT_KIND_ID_MAP)
        {
          add_module_of (id_maps, keys[i]);
          add_module_of (id_maps, weight->name);
        }
    }
  add_unwrapped (excluded, options->exclude);
  add_owners (owners, source->keys);
  add_owners (used_owners, (const char *const *) keys);

  Audit audit = { source, prefix, weights, id_maps, excluded, owners, used_owners };
  for (const char *const *key = source->keys; *key != NULL; key++)
    if (!check_key (&audit, *key, error))
      return FALSE;
  return TRUE;
}
