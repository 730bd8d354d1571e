#include "evolution_evolution_types.h"
#include "tests/interop/c-glib-cases.h"

static void
fill_old (gpointer value)
{
  EvolutionOldRecord *record = value;
  EvolutionOldPart *part = append_new (record->parts, EVOLUTION_TYPE_OLD_PART);
  part->size = 2;
  record->name = g_strdup ("old");
  record->retired = 13;
  record->state = EVOLUTION_OLD_STATE_OFF;
  SET (record->choice, number, 5);
  record->last = 77;
}

static gboolean
has_old_part (const EvolutionOldRecord *record, gint32 size)
{
  return record->parts->len == 1 && ((EvolutionOldPart *) record->parts->pdata[0])->size == size;
}

static gboolean
is_old (gconstpointer value)
{
  const EvolutionOldRecord *record = value;
  return is_text (record->name, "old") && record->retired == 13 && has_old_part (record, 2)
         && record->state == EVOLUTION_OLD_STATE_OFF && record->choice->number == 5
         && record->last == 77;
}

static gboolean
is_new_as_old (gconstpointer value)
{
  const EvolutionOldRecord *record = value;
  return is_text (record->name, "new") && !record->__isset_retired && has_old_part (record, 1)
         && record->state == 3 && !record->choice->__isset_number && record->last == 99;
}

static void
fill_new (gpointer value)
{
  EvolutionNewRecord *record = value;
  EvolutionNewPart *part = append_new (record->parts, EVOLUTION_TYPE_NEW_PART);
  part->size = 1;
  APPEND_STRINGS (part->labels, "x");
  part->__isset_labels = TRUE;

  record->name = g_strdup ("new");
  record->state = EVOLUTION_NEW_STATE_STANDBY;
  SET (record->choice, text, g_strdup ("t"));
  record->enabled = FALSE;
  record->quota = -7;
  SET (record, tiny, 8);
  SET (record, small, 9);
  SET (record, ratio, 0.5);
  SET (record, token, new_bytes ("token", 5));
  g_hash_table_add (record->roles, g_strdup ("admin"));
  g_hash_table_insert (record->switches, g_strdup ("s"),
                       APPEND (g_array_new (FALSE, FALSE, sizeof (gboolean)), gboolean, 0, 1));
  record->spare->size = 30;
  record->__isset_roles = record->__isset_switches = record->__isset_spare = TRUE;
  record->last = 99;
}

static gboolean
is_new (gconstpointer value)
{
  const EvolutionNewRecord *record = value;
  const EvolutionNewPart *part = record->parts->len == 1 ? record->parts->pdata[0] : NULL;
  GArray *switches = only_value (record->switches, "s");
  return is_text (record->name, "new") && part != NULL && part->size == 1
         && HOLDS_STRINGS (part->labels, "x") && record->state == EVOLUTION_NEW_STATE_STANDBY
         && is_text (record->choice->text, "t") && !record->enabled && record->quota == -7
         && record->tiny == 8 && record->small == 9 && record->ratio == 0.5
         && is_bytes (record->token, "token", 5) && only_value (record->roles, "admin") != NULL
         && switches != NULL && HOLDS (switches, gboolean, 0, 1) && record->spare->size == 30
         && record->last == 99;
}

static gboolean
is_old_as_new (gconstpointer value)
{
  const EvolutionNewRecord *record = value;
  const EvolutionNewPart *part = record->parts->len == 1 ? record->parts->pdata[0] : NULL;
  return is_text (record->name, "old") && part != NULL && part->size == 2 && !part->__isset_labels
         && record->state == EVOLUTION_NEW_STATE_OFF && record->choice->number == 5
         && record->enabled && record->quota == 100 && !record->__isset_tiny
         && !record->__isset_token && !record->__isset_spare && record->last == 77;
}

const CGlibCase c_glib_evolution_cases[] = {
  { "old", evolution_old_record_get_type, fill_old, is_old },
  { "new", evolution_new_record_get_type, fill_new, is_new },
  { "old-as-new", evolution_new_record_get_type, NULL, is_old_as_new },
  { "new-as-old", evolution_old_record_get_type, NULL, is_new_as_old },
  { 0 },
};
