/* Finding a model's weights in a state_dict, whatever wrapped either of them. */
#include "runtime/file/rw-state-dict.h"

#include "runtime/base/rw-names.h"
#include "runtime/file/rw-safetensors-file.h"
#include "runtime/model/rw-model-private.h"

static const char *const wrapper_steps[] = {
  "module",                     /* DistributedDataParallel, DataParallel, DeepSpeed */
  "_orig_mod",                  /* torch.compile */
  "_dmp_wrapped_module",        /* DistributedModelParallel */
  "_fsdp_wrapped_module",       /* FullyShardedDataParallel */
  "_fpw_module",                /* its earlier versions */
  "_checkpoint_wrapped_module", /* activation checkpointing and offloading */
  "_forward_module",            /* Lightning */
  "_original_module",           /* Lightning Fabric */
  "_module",                    /* Opacus */
  NULL,
};

gboolean
rw_key_step_holds_tables (const char *step)
{
  static const char *const steps[] = { "embedding_bags", "embeddings", "embedding_modules", NULL };
  return g_strv_contains (steps, step);
}

char *
rw_key_unwrap (const char *key)
{
  g_auto (GStrv) steps = g_strsplit (key, ".", -1);
  GString *unwrapped = g_string_new (NULL);
  for (gsize i = 0; steps[i] != NULL; i++)
    {
      /* A table or a feature may be called "module" too. */
      gboolean is_name = i > 0 && g_str_equal (steps[i], "module")
                         && (steps[i + 1] == NULL || g_str_equal (steps[i + 1], "position_weight")
                             || rw_key_step_holds_tables (steps[i - 1]));
      if (*steps[i] != '\0' && (is_name || !g_strv_contains (wrapper_steps, steps[i])))
        g_string_append_printf (unwrapped, "%s%s", unwrapped->len > 0 ? "." : "", steps[i]);
    }
  return g_string_free (unwrapped, FALSE);
}

gboolean
rw_weight_source_probe (RwWeightSource *self, const char *key, gboolean *is_there, GError **error)
{
  /* Safetensors gives NOT_FOUND for a lost shard too. */
  GHashTable *listed = rw_safetensors_source_get_tensors (self);
  if (listed != NULL)
    {
      *is_there = g_hash_table_contains (listed, key);
      return TRUE;
    }

  RwTensorInfo info = { 0 };
  g_autoptr (GError) cause = NULL;
  *is_there = self->describe (self, key, &info, &cause);
  if (cause == NULL || g_error_matches (cause, RW_ERROR, RW_ERROR_NOT_FOUND))
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&cause));
  return FALSE;
}

typedef struct
{
  const GPtrArray *weights;
  const char *label;
  GHashTable *keys;      /* a set */
  GHashTable *unwrapped; /* unwrapped key -> GPtrArray of keys */
} Search;

/* How keys differ from the weights' names, once both are unwrapped. */
typedef struct
{
  const char *prefix; /* what the keys have in front, with its dot */
  gsize n_dropped;    /* the characters that only the names have in front */
} Place;

/* Returns: (nullable): the keys that could hold a weight called @name. */
static const GPtrArray *
look_up_name (const Search *self, Place place, const char *name)
{
  if (name == NULL)
    return NULL;
  g_autofree char *unwrapped = rw_key_unwrap (name);
  g_autofree char *prefix = rw_key_unwrap (place.prefix);
  g_autofree char *key
      = rw_names_join (prefix, unwrapped + MIN (place.n_dropped, strlen (unwrapped)));
  return g_hash_table_lookup (self->unwrapped, key);
}

static const GPtrArray *
look_up (const Search *self, Place place, const RwWeight *weight)
{
  const GPtrArray *keys = look_up_name (self, place, weight->name);
  return keys != NULL ? keys : look_up_name (self, place, weight->alias);
}

static gboolean
fits (const Search *self, Place place)
{
  for (guint i = 0; i < self->weights->len; i++)
    if (look_up (self, place, self->weights->pdata[i]) == NULL)
      return FALSE;
  return TRUE;
}

/* Adds what each key that ends as @name does has in front of that. */
static void
list_prefixes (const Search *self, const char *name, GHashTable *prefixes)
{
  g_autofree char *unwrapped_name = rw_key_unwrap (name);
  g_autofree char *ending = g_strconcat (".", unwrapped_name, NULL);
  GHashTableIter iter;
  gpointer unwrapped, keys;
  g_hash_table_iter_init (&iter, self->unwrapped);
  while (g_hash_table_iter_next (&iter, &unwrapped, &keys))
    if (g_str_has_suffix (unwrapped, ending) || g_str_equal (unwrapped, unwrapped_name))
      g_hash_table_add (prefixes,
                        g_strndup (unwrapped, strlen (unwrapped) - strlen (unwrapped_name)));
}

/* Whether the keys start as the model's own do. Any other copy is then one that the model holds,
 * such as a moving average. */
static gboolean
is_at_root (const Search *self)
{
  if (!fits (self, (Place){ "", 0 }))
    return FALSE;

  const RwWeight *first = self->weights->pdata[0];
  const GPtrArray *keys = look_up (self, (Place){ "", 0 }, first);
  g_autofree char *unwrapped = rw_key_unwrap (keys->pdata[0]);
  return keys->len > 1 || g_hash_table_contains (self->keys, first->name)
         || strncmp (keys->pdata[0], unwrapped, strcspn (unwrapped, ".") + 1) == 0;
}

/* The wrapper may be on the model's side alone, as when a LightningModule holds it as `model`. */
static gsize
count_dropped (const Search *self, const char *prefix)
{
  if (fits (self, (Place){ prefix, 0 }))
    return 0;

  g_autofree char *shared = rw_key_unwrap (((const RwWeight *) self->weights->pdata[0])->name);
  for (guint i = 1; i < self->weights->len; i++)
    {
      g_autofree char *name = rw_key_unwrap (((const RwWeight *) self->weights->pdata[i])->name);
      gsize length = 0;
      while (shared[length] != '\0' && shared[length] == name[length])
        length++;
      shared[length] = '\0';
    }

  g_auto (GStrv) steps = g_strsplit (shared, ".", -1);
  gsize n_dropped = 0;
  for (char **step = steps; *step != NULL && step[1] != NULL && !rw_key_step_holds_tables (*step);
       step++)
    {
      n_dropped += strlen (*step) + 1;
      if (fits (self, (Place){ prefix, n_dropped }))
        return n_dropped;
    }
  return 0;
}

/* Returns: (nullable): the prefix that fits. If none does, the one that best shows what is amiss.
 */
static char *
find_prefix (const Search *self, GError **error)
{
  if (is_at_root (self))
    return g_strdup ("");

  const RwWeight *first = self->weights->pdata[0];
  g_autoptr (GHashTable) prefixes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  list_prefixes (self, first->name, prefixes);
  if (first->alias != NULL)
    list_prefixes (self, first->alias, prefixes);

  g_autoptr (GList) sorted = g_list_sort (g_hash_table_get_keys (prefixes), (GCompareFunc) strcmp);
  const char *found = NULL;
  for (const GList *link = sorted; link != NULL; link = link->next)
    {
      if (!fits (self, (Place){ link->data, 0 }))
        continue;
      if (found != NULL)
        return rw_fail_null (error, RW_ERROR_INVALID,
                             "%s holds the model below both '%s' and '%s'; give the "
                             "weights_prefix of one",
                             self->label, found, (const char *) link->data);
      found = link->data;
    }
  if (found == NULL)
    found = sorted != NULL ? sorted->data : "";
  return g_strdup (found);
}

/* Returns: (nullable): the key of @weight. */
static const char *
choose_key (const Search *self, Place place, const RwWeight *weight, GError **error)
{
  g_autofree char *exact = g_strconcat (place.prefix, weight->name, NULL);
  const char *key = g_hash_table_lookup (self->keys, exact);
  if (key != NULL)
    return key;

  const GPtrArray *keys = look_up (self, place, weight);
  if (keys == NULL)
    {
      g_autofree char *hint = rw_names_hint (self->keys, exact);
      return rw_fail_null (error, RW_ERROR_NOT_FOUND, "%s: the weight '%s' is missing%s",
                           self->label, exact, hint);
    }
  if (keys->len > 1)
    return rw_fail_null (error, RW_ERROR_INVALID,
                         "%s: both '%s' and '%s' could be the weight '%s'; give the "
                         "weights_prefix of one",
                         self->label, (const char *) keys->pdata[0], (const char *) keys->pdata[1],
                         weight->name);
  return keys->pdata[0];
}

static gboolean
search (const Search *self, const char *given_prefix, char **keys, GError **error)
{
  g_autofree char *prefix = given_prefix ? g_strdup (given_prefix) : find_prefix (self, error);
  if (prefix == NULL)
    return FALSE;

  gboolean may_drop = given_prefix != NULL || *prefix == '\0';
  Place place = { prefix, may_drop ? count_dropped (self, prefix) : 0 };
  g_autoptr (GHashTable) taken = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < self->weights->len; i++)
    {
      keys[i] = g_strdup (choose_key (self, place, self->weights->pdata[i], error));
      if (keys[i] == NULL)
        return FALSE;
      if (!g_hash_table_add (taken, keys[i]))
        return rw_fail (error, RW_ERROR_NOT_FOUND,
                        "%s: '%s' could be either of two weights, so one is missing", self->label,
                        keys[i]);
    }
  return TRUE;
}

static gboolean
search_listed (const GPtrArray *weights, const RwWeightSource *source, const char *prefix,
               char **keys, GError **error)
{
  g_autoptr (GHashTable) listed = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) unwrapped
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);
  for (const char *const *key = source->keys; *key != NULL; key++)
    {
      g_autofree char *name = rw_key_unwrap (*key);
      GPtrArray *alike = g_hash_table_lookup (unwrapped, name);
      if (alike == NULL)
        g_hash_table_insert (unwrapped, g_steal_pointer (&name), alike = g_ptr_array_new ());
      if (g_hash_table_add (listed, (gpointer) *key))
        g_ptr_array_add (alike, (gpointer) *key);
    }
  return search (&(Search){ weights, source->label, listed, unwrapped }, prefix, keys, error);
}

/* A source that does not list its keys can only be asked for each weight by name. */
static gboolean
ask_by_name (const GPtrArray *weights, RwWeightSource *source, const char *prefix, char **keys,
             GError **error)
{
  for (guint i = 0; i < weights->len; i++)
    {
      const RwWeight *weight = weights->pdata[i];
      keys[i] = g_strconcat (prefix, weight->name, NULL);
      if (weight->alias == NULL)
        continue;

      g_autofree char *alias = g_strconcat (prefix, weight->alias, NULL);
      gboolean has_name, has_alias = FALSE;
      if (!rw_weight_source_probe (source, keys[i], &has_name, error)
          || (!has_name && !rw_weight_source_probe (source, alias, &has_alias, error)))
        return FALSE;
      if (has_alias)
        {
          g_free (keys[i]);
          keys[i] = g_steal_pointer (&alias);
        }
    }
  return TRUE;
}

char **
rw_model_find_weights (const RwModel *self, RwWeightSource *source, const char *prefix,
                       GError **error)
{
  g_return_val_if_fail (self != NULL && source != NULL, NULL);

  const GPtrArray *weights = self->tables.weights;
  g_auto (GStrv) keys = g_new0 (char *, weights->len + 1);
  gboolean ok = source->keys == NULL || weights->len == 0
                    ? ask_by_name (weights, source, prefix != NULL ? prefix : "", keys, error)
                    : search_listed (weights, source, prefix, keys, error);
  return ok ? g_steal_pointer (&keys) : NULL;
}
