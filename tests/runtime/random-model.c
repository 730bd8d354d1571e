#include "tests/runtime/random-model.h"

/* Below, at and past what a lane and a warp take of each format. */
static int
random_dim (void)
{
  return one_in (2) ? random_int (1, 70) : PICK (4, 16, 64, 127, 128, 129, 256, 260, 512, 531);
}

static const char *
random_type (void)
{
  static const char *const types[] = { "FP32", "FP16", "BF16", "INT8", "INT4", "INT2" };
  return types[random_int (0, 5)];
}

/* A table has one or two features. */
static void
append_tables (GString *json, int n_features, int dim, gboolean is_pea)
{
  g_string_append (json, "'tables': [");
  for (int feature = 0; feature < n_features; feature++)
    {
      g_string_append_printf (json,
                              "%s{'name': 't%d', 'num_embeddings': %d, 'embedding_dim': %d, "
                              "'data_type': '%s', 'pooling': '%s', %s'feature_names': ['f%d'",
                              feature > 0 ? ", " : "", feature, RANDOM_ROWS,
                              dim > 0 ? dim : random_dim (), random_type (),
                              one_in (3) ? "MEAN" : "SUM",
                              !is_pea      ? ""
                              : one_in (3) ? "'is_weighted': true, "
                                           : "'is_weighted': false, ",
                              feature);
      if (feature + 1 < n_features && one_in (4))
        g_string_append_printf (json, ", 'f%d'", ++feature);
      g_string_append (json, "]}");
    }
  g_string_append (json, "]");
}

/* The first group takes every feature; the others repeat a few. */
static void
append_group (GString *json, int group, int n_features)
{
  for (int i = 0, n = group == 0 ? n_features : random_int (1, 4); i < n; i++)
    g_string_append_printf (json, "%s'f%d'", i > 0 ? ", " : "[",
                            group == 0 ? i : random_int (0, n_features - 1));
  g_string_append (json, "]");
}

static void
append_pea (GString *json, int n_features, int dim)
{
  g_string_append (json, "{'typename': 'recwire.PooledEmbeddingArch', 'metadata_dict': {");
  append_tables (json, n_features, dim, TRUE);
  g_string_append (json, ", 'embedding_groups': [");
  for (int group = 0, n = random_int (1, 3); group < n; group++)
    {
      g_string_append_printf (json, "%s{'name': 'g%d', 'features': ", group > 0 ? ", " : "", group);
      append_group (json, group, n_features);
      g_string_append (json, "}");
    }
  g_string_append_printf (json, "], 'feature_processor': {'max_feature_lengths': [['f%d', %d]]}}}",
                          random_int (0, n_features - 1), RANDOM_POSITIONS);
}

static void
append_regrouped_ebc (GString *json, int n_features, int dim)
{
  static const char *const types[] = { "FP32", "FP16", "BF16" };
  g_string_append (json,
                   "{'modules': {'e': {'typename': 'EmbeddingBagCollection', 'metadata_dict': {");
  append_tables (json, n_features, dim, FALSE);
  g_string_append_printf (json,
                          ", 'is_weighted': %s}}, 'r': {'typename': 'KTRegroupAsDict', "
                          "'metadata_dict': {'keys': ['x', 'y'], 'emb_dtype': '%s', 'groups': [",
                          one_in (2) ? "true" : "false", types[random_int (0, 2)]);
  append_group (json, 0, n_features);
  g_string_append (json, ", ");
  append_group (json, 1, n_features);
  g_string_append (json, "]}}}}");
}

static void
begin_module (GString *json, const char *path, const char *rest, const char *type_name)
{
  g_string_append_printf (json, "%s'%s%s': {'typename': '%s', 'metadata_dict': {",
                          json->str[json->len - 1] == '{' ? "" : ", ", path, rest, type_name);
}

static void
append_torch_table (GString *json, const char *feature, const char *shape)
{
  static const char *const modes[]
      = { "'max'", "'mean'", "'sum', 'is_weighted': true", "'sum', 'is_weighted': false" };
  gboolean is_sequence = one_in (4);
  begin_module (json, feature, "", is_sequence ? "Embedding" : "EmbeddingBag");
  if (!is_sequence)
    g_string_append_printf (json, "'mode': %s, ", modes[PICK (0, 0, 1, 2, 3)]);
  if (one_in (2))
    g_string_append_printf (json, "'padding_idx': %d, ",
                            random_int (-RANDOM_ROWS, RANDOM_ROWS - 1));
  g_string_append_printf (json, "%s}}", shape);
}

static void
append_collection (GString *json, const char *feature, const char *shape)
{
  gboolean is_managed = !one_in (3), is_pooled = is_managed && one_in (2);
  const char *type_name = is_pooled ? "EmbeddingBagCollection" : "EmbeddingCollection";
  begin_module (json, feature, is_managed ? "._embedding_module" : "", type_name);
  g_string_append_printf (json, "'tables': [{'name': '%s', %s}]%s}}", feature, shape,
                          !is_pooled   ? ""
                          : one_in (2) ? ", 'is_weighted': true"
                                       : ", 'is_weighted': false");
  if (!is_managed)
    return;

  g_autofree char *managed = g_strconcat ("ManagedCollision", type_name, NULL);
  begin_module (json, feature, "", managed);
  g_string_append (json, "'managed_collision_modules': ['m']}}");
  gboolean hashes = one_in (2);
  begin_module (json, feature, "._managed_collision_collection._managed_collision_modules.m",
                hashes ? "HashZchManagedCollisionModule" : "MCHManagedCollisionModule");
  g_string_append_printf (json, "'zch_size': %d%s}}", RANDOM_ROWS,
                          hashes ? ", 'total_num_buckets': 1, 'max_probe': 9" : "");
}

/* A module for each feature, at a path of the feature's name. */
static void
append_remapping_modules (GString *json, int n_features, int dim)
{
  g_string_append (json, "{'modules': {");
  for (int i = 0; i < n_features; i++)
    {
      g_autofree char *feature = g_strdup_printf ("f%d", i);
      g_autofree char *shape
          = g_strdup_printf ("'num_embeddings': %d, 'embedding_dim': %d, 'data_type': '%s'",
                             RANDOM_ROWS, dim > 0 ? dim : random_dim (), random_type ());
      (one_in (2) ? append_torch_table : append_collection) (json, feature, shape);
    }
  g_string_append (json, "}}");
}

static void
fill_with_floats (float *values, gsize n_values)
{
  for (gsize i = 0; i < n_values; i++)
    values[i] = (float) g_rand_double_range (rw_test_rand (), -1, 1);
}

static __typeof__ (((RwWeightSource *) NULL)->read) read_counting;

static gboolean
read_random (RwWeightSource *source, const char *name, guint64 offset, gsize size, gpointer buffer,
             GError **error)
{
  if (strstr (name, "._managed_collision_modules.") != NULL)
    return read_counting (source, name, offset, size, buffer, error);
  fill_with_floats (buffer, size / sizeof (float));
  return TRUE;
}

const char *
export_with_random_weights (const char *json)
{
  g_autoptr (RwModel) model = new_model (json, &rw_device_meta);
  g_autoptr (RwWeightSource) source = new_counting_source (model);
  read_counting = source->read;
  source->read = read_random;

  static const RwRowLayout fused = RW_ROW_LAYOUT_INT8_FUSED;
  RwExportOptions options = { sizeof options, source, .layout = one_in (8) ? &fused : NULL };
  const char *path = rw_test_scratch_path ("random.rwm");
  GError *error = NULL;
  REQUIRE_OK (rw_model_export (model, path, &options, &error), error);
  return path;
}

static const char *
export_random (void (*append) (GString *, int, int), int n_features, int dim)
{
  g_autoptr (GString) json = g_string_new (NULL);
  append (json, n_features, dim);
  return export_with_random_weights (json->str);
}

const char *
export_random_pooled_model (int n_features, int dim)
{
  return export_random (one_in (2) ? append_pea : append_regrouped_ebc, n_features, dim);
}

const char *
export_random_model (int n_features, int dim)
{
  return one_in (3) ? export_random (append_remapping_modules, n_features, dim)
                    : export_random_pooled_model (n_features, dim);
}

static gpointer
keep (GPtrArray *owner, gpointer memory)
{
  g_ptr_array_add (owner, memory);
  return memory;
}

/* As int64, or narrowed in place to int32. */
static DLDataType
choose_type (gint64 *numbers, gsize length)
{
  if (one_in (2))
    return RW_DTYPE_INT64;
  for (gsize i = 0; i < length; i++)
    memcpy ((char *) numbers + i * sizeof (gint32), &(gint32){ (gint32) numbers[i] },
            sizeof (gint32));
  return RW_DTYPE_INT32;
}

static const char **
shuffle_keys (GPtrArray *owner, int n_keys)
{
  const char **keys = keep (owner, g_new0 (const char *, n_keys));
  for (int i = 0; i < n_keys; i++)
    {
      int other = random_int (0, i);
      keys[i] = keys[other];
      keys[other] = keep (owner, g_strdup_printf ("f%d", i));
    }
  return keys;
}

static gint64 *
random_ids (GPtrArray *owner, gsize n_ids, int bad_id_one_in)
{
  static const gint64 bad_ids[] = { -1, RANDOM_ROWS, G_MAXINT32, G_MININT32, -(1LL << 32) };
  gint64 *ids = keep (owner, g_new (gint64, n_ids + 1));
  for (gsize i = 0; i < n_ids; i++)
    ids[i] = bad_id_one_in > 0 && one_in (bad_id_one_in) ? bad_ids[random_int (0, 4)]
                                                         : random_int (0, RANDOM_ROWS - 1);
  return ids;
}

RwKeyedJaggedTensor *
new_random_batch (BatchSpec spec)
{
  GPtrArray *owner = g_ptr_array_new_with_free_func (g_free);
  gboolean has_picks = one_in (3), has_offsets = one_in (2);
  gsize n_keys = spec.n_features + random_int (0, 2), batch_size = spec.batch_size, n_bags = 0;
  const char **keys = shuffle_keys (owner, (int) n_keys);

  gsize *strides = keep (owner, g_new (gsize, n_keys));
  gint64 *picks = keep (owner, g_new (gint64, n_keys * batch_size + 1));
  for (gsize key = 0; key < n_keys; key++)
    {
      n_bags += strides[key] = has_picks ? random_int (1, spec.batch_size + 35) : spec.batch_size;
      for (gsize sample = 0; sample < batch_size; sample++)
        picks[key * batch_size + sample] = random_int (0, (int) strides[key] - 1);
    }

  gint64 *lengths = keep (owner, g_new (gint64, n_bags + 1));
  gint64 *offsets = keep (owner, g_new0 (gint64, n_bags + 1));
  for (gsize bag = 0; bag < n_bags; bag++)
    {
      lengths[bag] = random_int (0, one_in (8) ? spec.longest : MIN (spec.longest, 9));
      offsets[bag + 1] = offsets[bag] + lengths[bag];
    }

  gsize n_ids = offsets[n_bags];
  gint64 *ids = random_ids (owner, n_ids, spec.bad_id_one_in);
  float *weights = keep (owner, g_new (float, n_ids + 1));
  fill_with_floats (weights, n_ids);

  DLDataType id_type = choose_type (ids, n_ids),
             pick_type = choose_type (picks, n_keys * batch_size);
  DLDataType bag_type = choose_type (has_offsets ? offsets : lengths, n_bags + has_offsets);
  RwKjtParts parts = {
    .size = sizeof parts,
    .keys = keys,
    .n_keys = n_keys,
    .values = RW_TENSOR_OF (id_type, ids, n_ids),
    .weights = RW_TENSOR (weights, n_ids),
    .lengths = has_offsets ? NULL : RW_TENSOR_OF (bag_type, lengths, n_bags),
    .offsets = has_offsets ? RW_TENSOR_OF (bag_type, offsets, n_bags + 1) : NULL,
    .stride_per_key = has_picks ? strides : NULL,
    .inverse_indices = has_picks ? RW_TENSOR_OF (pick_type, picks, n_keys, batch_size) : NULL,
    .inverse_keys = keys,
    .n_inverse_keys = has_picks ? n_keys : 0,
    .owner = owner,
    .release = (GDestroyNotify) g_ptr_array_unref,
  };
  GError *error = NULL;
  RwKeyedJaggedTensor *batch = rw_kjt_new (&parts, &error);
  REQUIRE_OK (batch, error);
  return batch;
}
