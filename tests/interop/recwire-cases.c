#include "tests/interop/recwire-cases.h"

#include "envelope.rw.h"
#include "everything.rw.h"
#include "evolution.rw.h"
#include "modules.rw.h"

#include <math.h>

/* clang-format off */
#define TEXT(text) { text, sizeof (text) - 1 }
#define BYTES(text) { (const guint8 *) (text), sizeof (text) - 1 }
#define LIST(Item, ...) { (Item[]){ __VA_ARGS__ }, sizeof ((Item[]){ __VA_ARGS__ }) / sizeof (Item) }
#define ONE(Item, ...) (Item[]){ __VA_ARGS__ }

static const RwEbcConfig ebc = {
  .tables = LIST (RwTableConfig,
    { .num_embeddings = 5000000000, .embedding_dim = 64, .name = TEXT ("users"),
      .data_type = RW_DATA_TYPE_FP16, .feature_names = LIST (RwString, TEXT ("id"), TEXT ("página")),
      .weight_init_max = 0.5, .weight_init_min = -0.25, .need_pos = true, .pooling = RW_POOLING_MEAN,
      .has = { .weight_init_max = true, .weight_init_min = true } },
    { .num_embeddings = 100, .embedding_dim = 8, .name = TEXT ("items"),
      .feature_names = LIST (RwString, TEXT ("item")) }),
  .is_weighted = true,
  .has.is_weighted = true,
  .device = TEXT ("cuda:1"),
  .has.device = true,
};

static const RwPeaConfig pea = {
  .tables = LIST (RwPeaTableConfig,
    { .num_embeddings = 1000, .embedding_dim = 16, .name = TEXT ("users"),
      .feature_names = LIST (RwString, TEXT ("a"), TEXT ("b")), .is_weighted = true, .has.is_weighted = true }),
  .embedding_groups = LIST (RwEmbeddingGroup,
    { .name = TEXT ("both"), .features = LIST (RwString, TEXT ("a"), TEXT ("b")) },
    { .name = TEXT ("one"), .features = LIST (RwString, TEXT ("b")) }),
  .feature_processor = &(RwPwPeaConfig){
    .max_feature_lengths = { ONE (RwString, TEXT ("a")), ONE (gint32, 20), 1 } },
};

static const EveryEverything everything = {
  .scalars = &(EveryScalars){
    .flag = true, .tiny = G_MININT8, .small = G_MININT16, .medium = G_MAXINT32, .large = G_MININT64,
    .real = -0.1, .text = TEXT ("héllo 😀"), .data = BYTES ("\0\xff\x80"),
    .colour = EVERY_COLOUR_INFRARED, .deadline = 9007199254740993,
  },
  .containers = &(EveryContainers){
    .flags = LIST (bool, true, false, true),
    .tinies = LIST (gint8, -1, 127),
    .smalls = LIST (gint16, -300, 300),
    .mediums = LIST (gint32, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14),
    .larges = LIST (gint64, G_MAXINT64, -1),
    .reals = LIST (double, 1.5, -INFINITY),
    .blobs = LIST (RwBinary, BYTES (""), BYTES ("\xff")),
    .words = LIST (RwString, TEXT ("one")),
    .counts = { ONE (RwString, TEXT ("a")), ONE (gint32, 1), 1 },
    .points = { ONE (gint64, -5), ONE (CommonPoint, { 1, 2 }), 1 },
    .mixes = { ONE (EveryColour, EVERY_COLOUR_BLUE),
               ONE (EveryColourList, LIST (EveryColour, EVERY_COLOUR_RED, EVERY_COLOUR_WHITE)), 1 },
    .nested = { ONE (bool, true),
                ONE (RwI16StringMap, { ONE (gint16, 7), ONE (RwString, TEXT ("seven")), 1 }), 1 },
    .by_real = { ONE (double, 2.5), ONE (RwBinary, BYTES ("\xff")), 1 },
    .tags = LIST (RwString, TEXT ("x"), TEXT ("")),
    .empties = LIST (EveryEmpty, { 0 }, { 0 }),
  },
  .shapes = LIST (EveryShape,
    { .radius = 2, .has.radius = true },
    { .corner = &(CommonPoint){ 3, 4 } },
    { .outline = LIST (CommonPoint, { 5, 6 }), .has.outline = true },
    { .label = TEXT ("square"), .has.label = true }),
  .tree = &(EveryTree){
    .name = TEXT ("root"),
    .children = LIST (EveryTree, { .name = TEXT ("child"), .leaves = LIST (EveryLeaf, { 9 }) }),
  },
  .refusal = &(EveryRefusal){ .code = 403, .why = TEXT ("no") },
};

static const EverySparse sparse = {
  .far = true, .near = false, .last = -1, .nothing = &(EveryEmpty){ 0 },
  .has = { .far = true, .near = true, .last = true },
};

static const EveryImplicit implicit = { .first = TEXT ("one"), .second = 2, .explicit_one = 3 };

static const RwStringSet many_words = LIST (RwString, TEXT ("two"), TEXT ("one"), TEXT ("three"));
static const RwStringI32Map many_counts
    = { (RwString[]){ TEXT ("c"), TEXT ("a"), TEXT ("b") }, (gint32[]){ 3, 1, 2 }, 3 };

static const RwString text_with_nul = TEXT ("a\0b");
static const RwI32SetList groups = LIST (RwI32Set, LIST (gint32, 1), { 0 });
static EveryTree twin = { .name = TEXT ("twin") };

static const EvolutionOldRecord old_record = {
  .name = TEXT ("old"), .retired = 13, .parts = LIST (EvolutionOldPart, { 2 }),
  .state = EVOLUTION_OLD_STATE_OFF,
  .choice = &(EvolutionOldChoice){ .number = 5, .has.number = true }, .last = 77,
};

static const EvolutionNewRecord old_as_new = {
  .name = TEXT ("old"), .parts = LIST (EvolutionNewPart, { .size = 2 }),
  .state = EVOLUTION_NEW_STATE_OFF,
  .choice = &(EvolutionNewChoice){ .number = 5, .has.number = true },
  .enabled = true, .quota = 100, .last = 77,
};

static const EvolutionNewRecord new_record = {
  .name = TEXT ("new"),
  .parts = LIST (EvolutionNewPart,
    { .size = 1, .labels = LIST (RwString, TEXT ("x")), .has.labels = true }),
  .state = EVOLUTION_NEW_STATE_STANDBY,
  .choice = &(EvolutionNewChoice){ .text = TEXT ("t"), .has.text = true },
  .enabled = false, .quota = -7, .tiny = 8, .small = 9, .ratio = 0.5, .token = BYTES ("token"),
  .roles = LIST (RwString, TEXT ("admin")),
  .switches = { ONE (RwString, TEXT ("s")), ONE (RwBoolList, LIST (bool, false, true)), 1 },
  .spare = &(EvolutionNewPart){ .size = 30 }, .last = 99,
  .has = { .tiny = true, .small = true, .ratio = true, .token = true, .roles = true,
           .switches = true },
};

static const EvolutionOldRecord new_as_old = {
  .name = TEXT ("new"), .parts = LIST (EvolutionOldPart, { 1 }), .state = 3,
  .choice = &(EvolutionOldChoice){ 0 }, .last = 99,
};
/* clang-format on */

static gpointer
copy (const RwDescriptor *type, gconstpointer value, RwArena *arena)
{
  g_autoptr (GError) error = NULL;
  gpointer copied = rw_copy (type, value, arena, &error);
  if (copied == NULL)
    g_error ("%s", error->message);
  return copied;
}

static RecwireCase
build_everything (const char *name, RwArena *arena)
{
  EveryDefaults defaults;
  every_defaults_init (&defaults);
  defaults.id = 7;
  defaults.retries = 4;
  defaults.has.retries = true;

  EveryEverything *value = copy (&every_everything_descriptor, &everything, arena);
  value->defaults = copy (&every_defaults_descriptor, &defaults, arena);
  if (g_str_equal (name, "unordered"))
    {
      value->containers->words = many_words;
      value->containers->counts = many_counts;
    }
  if (g_str_equal (name, "beyond-c-glib"))
    {
      value->scalars->text = text_with_nul;
      value->containers->groups = groups;
      value->tree->twin = &twin;
    }
  return (RecwireCase){ &every_everything_descriptor, value };
}

static RecwireCase
build_envelope (const char *type_name, RecwireCase content, RwProtocol protocol, RwArena *arena)
{
  g_autoptr (GBytes) bytes = rw_encode (content.type, content.value, protocol, NULL);
  RwModuleEnvelope envelope = {
    .type_name = rw_string (type_name),
    .metadata_dict = { g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes) },
  };
  return (RecwireCase){ &rw_module_envelope_descriptor,
                        copy (&rw_module_envelope_descriptor, &envelope, arena) };
}

RecwireCase
build_recwire_case (const char *name, RwProtocol protocol, RwArena *arena)
{
  static const struct
  {
    const char *name;
    RecwireCase content;
  } constants[] = {
    { "ebc", { &rw_ebc_config_descriptor, &ebc } },
    { "pea", { &rw_pea_config_descriptor, &pea } },
    { "sparse", { &every_sparse_descriptor, &sparse } },
    { "implicit", { &every_implicit_descriptor, &implicit } },
    { "old", { &evolution_old_record_descriptor, &old_record } },
    { "new", { &evolution_new_record_descriptor, &new_record } },
    { "old-as-new", { &evolution_new_record_descriptor, &old_as_new } },
    { "new-as-old", { &evolution_old_record_descriptor, &new_as_old } },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (constants); i++)
    if (g_str_equal (name, constants[i].name))
      return constants[i].content;

  if (g_str_equal (name, "ebc-envelope"))
    return build_envelope ("torchrec.modules.embedding_modules.EmbeddingBagCollection",
                           constants[0].content, protocol, arena);
  if (g_str_equal (name, "pea-envelope"))
    return build_envelope ("recwire.PooledEmbeddingArch", constants[1].content, protocol, arena);
  if (g_strv_contains ((const char *[]){ "everything", "unordered", "beyond-c-glib", NULL }, name))
    return build_everything (name, arena);
  return (RecwireCase){ 0 };
}
