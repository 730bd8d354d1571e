#include "messages.h"

#include "batch.rw.h"
#include "footer.rw.h"
#include "modules.rw.h"

#include <cJSON.h>

#define N_TABLES 1000
#define N_KEYS 26
#define BATCH_SIZE 512
#define MEAN_BAG_LENGTH 20
#define N_COLUMNS 1000
#define N_ROW_GROUPS 10
#define GROUP_ROWS 100000

/* The rows of MLPerf DLRM-v2's tables, which give ids a realistic mix of varint sizes. */
static gint32 rows[N_KEYS];

#define NEW_ARRAY(arena, Type, count) ((Type *) rw_arena_alloc (arena, count, sizeof (Type), NULL))

static void
read_rows (void)
{
  g_autofree char *json = NULL;
  cJSON *config = g_file_get_contents (DLRM_CONFIG, &json, NULL, NULL) ? cJSON_Parse (json) : NULL;
  const cJSON *tables
      = cJSON_GetObjectItem (cJSON_GetObjectItem (config, "metadata_dict"), "tables");
  if (cJSON_GetArraySize (tables) != N_KEYS)
    g_error ("cannot read %d tables from %s", N_KEYS, DLRM_CONFIG);
  for (int i = 0; i < N_KEYS; i++)
    rows[i] = cJSON_GetObjectItem (cJSON_GetArrayItem (tables, i), "num_embeddings")->valueint;
  cJSON_Delete (config);
}

static RwString
numbered_name (RwArena *arena, const char *stem, gsize number)
{
  char *name = NEW_ARRAY (arena, char, 32);
  g_snprintf (name, 32, "%s_%zu", stem, number);
  return rw_string (name);
}

static RwEbcConfig *
make_config (RwArena *arena, GRand *rand, gsize n_tables)
{
  RwEbcConfig *config = NEW_ARRAY (arena, RwEbcConfig, 1);
  config->tables.items = NEW_ARRAY (arena, RwTableConfig, n_tables);
  config->tables.length = n_tables;

  for (gsize i = 0, n_features = 0; i < n_tables; i++)
    {
      RwTableConfig *table = &config->tables.items[i];
      *table = (RwTableConfig){
        .num_embeddings = rows[g_rand_int_range (rand, 0, N_KEYS)],
        .embedding_dim = 16 << g_rand_int_range (rand, 0, 5),
        .name = numbered_name (arena, "table", i),
        .data_type = g_rand_boolean (rand) ? RW_DATA_TYPE_FP32 : RW_DATA_TYPE_FP16,
        .feature_names.length = g_rand_int_range (rand, 1, 4),
        .weight_init_max = 0.01,
        .weight_init_min = -0.01,
        .pooling = g_rand_boolean (rand) ? RW_POOLING_SUM : RW_POOLING_MEAN,
      };
      table->has.weight_init_max = table->has.weight_init_min = g_rand_boolean (rand);
      table->feature_names.items = NEW_ARRAY (arena, RwString, table->feature_names.length);
      for (gsize j = 0; j < table->feature_names.length; j++)
        table->feature_names.items[j] = numbered_name (arena, "feature", n_features++);
    }
  return config;
}

static RwBatch *
make_batch (RwArena *arena, GRand *rand, gsize n_samples)
{
  gsize n_bags = N_KEYS * n_samples;
  RwBatch *batch = NEW_ARRAY (arena, RwBatch, 1);
  *batch = (RwBatch){
    .keys.items = NEW_ARRAY (arena, RwString, N_KEYS),
    .lengths.items = NEW_ARRAY (arena, gint32, n_bags),
    .values.items = NEW_ARRAY (arena, gint64, n_bags * 2 * MEAN_BAG_LENGTH),
    .has.lengths = true,
  };

  for (gsize key = 0; key < N_KEYS; key++)
    {
      batch->keys.items[batch->keys.length++] = numbered_name (arena, "feature", key);
      for (gsize sample = 0; sample < n_samples; sample++)
        {
          gint32 length = g_rand_int_range (rand, 0, 2 * MEAN_BAG_LENGTH + 1);
          batch->lengths.items[batch->lengths.length++] = length;
          for (gint32 i = 0; i < length; i++)
            batch->values.items[batch->values.length++] = g_rand_int_range (rand, 0, rows[key]);
        }
    }
  return batch;
}

static RwBinary
make_bound (RwArena *arena, GRand *rand, FooterPhysical physical)
{
  gsize length = physical == FOOTER_PHYSICAL_BYTE_ARRAY ? g_rand_int_range (rand, 1, 25)
                 : physical == FOOTER_PHYSICAL_INT32    ? 4
                                                        : 8;
  return (RwBinary){ memset (NEW_ARRAY (arena, guint8, length), 'a', length), length };
}

/* Half of the chunks have a dictionary. @offset moves past the chunk. */
static FooterLayout *
make_layout (RwArena *arena, GRand *rand, FooterColumn *column, gint64 *offset)
{
  static FooterEncoding encodings[]
      = { FOOTER_ENCODING_PLAIN, FOOTER_ENCODING_RLE, FOOTER_ENCODING_RLE_DICTIONARY };
  static FooterPageCount page_counts[]
      = { { 0, FOOTER_ENCODING_RLE_DICTIONARY, 5 }, { 2, FOOTER_ENCODING_PLAIN, 1 } };
  bool has_dictionary = g_rand_boolean (rand);
  gint64 stored_size = g_rand_int_range (rand, 1000, 4 * GROUP_ROWS);

  FooterLayout *layout = NEW_ARRAY (arena, FooterLayout, 1);
  *layout = (FooterLayout){
    .physical = column->physical,
    .encodings = { encodings, 2 + has_dictionary },
    .path = { &column->name, 1 },
    .compression = 1,
    .n_values = GROUP_ROWS,
    .raw_size = 2 * stored_size,
    .stored_size = stored_size,
    .data_offset = *offset + (has_dictionary ? stored_size / 8 : 0),
    .dictionary_offset = *offset,
    .bounds = NEW_ARRAY (arena, FooterBounds, 1),
    .page_counts = { page_counts, 1 + has_dictionary },
    .has = { .dictionary_offset = has_dictionary, .page_counts = true },
  };
  layout->bounds->n_nulls = g_rand_boolean (rand) ? 0 : g_rand_int_range (rand, 0, GROUP_ROWS);
  layout->bounds->largest = make_bound (arena, rand, column->physical);
  layout->bounds->smallest = make_bound (arena, rand, column->physical);
  layout->bounds->has.n_nulls = layout->bounds->has.largest = layout->bounds->has.smallest = true;
  *offset += stored_size;
  return layout;
}

static FooterFile *
make_footer (RwArena *arena, GRand *rand, gsize n_groups)
{
  static const FooterPhysical physicals[] = { FOOTER_PHYSICAL_INT32, FOOTER_PHYSICAL_INT64,
                                              FOOTER_PHYSICAL_DOUBLE, FOOTER_PHYSICAL_BYTE_ARRAY };
  FooterColumn *columns = NEW_ARRAY (arena, FooterColumn, N_COLUMNS);
  for (gsize i = 0; i < N_COLUMNS; i++)
    columns[i] = (FooterColumn){
      .physical = physicals[g_rand_int_range (rand, 0, G_N_ELEMENTS (physicals))],
      .repetition = 1,
      .name = numbered_name (arena, "column", i),
      .has = { .physical = true, .repetition = true },
    };

  gint64 offset = 0;
  FooterRowGroup *groups = NEW_ARRAY (arena, FooterRowGroup, n_groups);
  for (FooterRowGroup *group = groups; group < groups + n_groups; group++)
    {
      group->chunks = (FooterChunkList){ NEW_ARRAY (arena, FooterChunk, N_COLUMNS), N_COLUMNS };
      group->n_rows = GROUP_ROWS;
      for (gsize i = 0; i < N_COLUMNS; i++)
        {
          group->chunks.items[i].offset = offset;
          group->chunks.items[i].layout = make_layout (arena, rand, &columns[i], &offset);
          group->raw_size += group->chunks.items[i].layout->raw_size;
        }
    }

  FooterFile *file = NEW_ARRAY (arena, FooterFile, 1);
  *file = (FooterFile){ .version = 2,
                        .columns = { columns, N_COLUMNS },
                        .n_rows = (gint64) n_groups * GROUP_ROWS,
                        .row_groups = { groups, n_groups } };
  return file;
}

GBytes *
message_encode (Message message, gboolean compact, gsize scale)
{
  read_rows ();
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  RwProtocol protocol = compact ? RW_PROTOCOL_COMPACT : RW_PROTOCOL_BINARY;
  GError *error = NULL;
  GBytes *bytes;
  if (message == MESSAGE_CONFIG)
    bytes = rw_ebc_config_encode (make_config (arena, rand, scale * N_TABLES), protocol, &error);
  else if (message == MESSAGE_BATCH)
    bytes = rw_batch_encode (make_batch (arena, rand, scale * BATCH_SIZE), protocol, &error);
  else
    bytes = footer_file_encode (make_footer (arena, rand, scale * N_ROW_GROUPS), protocol, &error);
  if (bytes == NULL)
    g_error ("recwire: %s", error->message);
  return bytes;
}
