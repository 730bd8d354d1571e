#include "apache_everything_types.h"
#include "tests/interop/c-glib-cases.h"

#include <math.h>
#include <thrift/c_glib/thrift.h>

#define GREETING "say \"héllo\"\n"

static ApachePoint *
place (ApachePoint *point, gint32 x, gint32 y)
{
  point->x = x;
  point->y = y;
  return point;
}

static gboolean
is_point (const ApachePoint *point, gint32 x, gint32 y)
{
  return point != NULL && point->x == x && point->y == y;
}

static void
fill_scalars (ApacheScalars *self)
{
  self->flag = TRUE;
  self->tiny = G_MININT8;
  self->small = G_MININT16;
  self->medium = G_MAXINT32;
  self->large = G_MININT64;
  self->real = -0.1;
  self->text = g_strdup ("héllo 😀");
  self->data = new_bytes ("\0\xff\x80", 3);
  self->colour = APACHE_COLOUR_INFRARED;
  self->deadline = 9007199254740993;
}

static gboolean
is_scalars (const ApacheScalars *self)
{
  return self->flag && self->tiny == G_MININT8 && self->small == G_MININT16
         && self->medium == G_MAXINT32 && self->large == G_MININT64 && self->real == -0.1
         && is_text (self->text, "héllo 😀") && is_bytes (self->data, "\0\xff\x80", 3)
         && self->colour == APACHE_COLOUR_INFRARED && self->deadline == 9007199254740993;
}

static void
fill_lists (ApacheContainers *self)
{
  APPEND (self->flags, gboolean, TRUE, FALSE, TRUE);
  APPEND (self->tinies, gint8, -1, 127);
  APPEND (self->smalls, gint16, -300, 300);
  APPEND (self->mediums, gint32, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14);
  APPEND (self->larges, gint64, G_MAXINT64, -1);
  APPEND (self->reals, double, 1.5, -INFINITY);
  g_ptr_array_add (self->blobs, new_bytes ("", 0));
  g_ptr_array_add (self->blobs, new_bytes ("\xff", 1));
  APPEND_STRINGS (self->tags, "x", "");
  append_new (self->empties, APACHE_TYPE_EMPTY);
  append_new (self->empties, APACHE_TYPE_EMPTY);
}

static gboolean
has_lists (const ApacheContainers *self)
{
  return HOLDS (self->flags, gboolean, TRUE, FALSE, TRUE) && HOLDS (self->tinies, gint8, -1, 127)
         && HOLDS (self->smalls, gint16, -300, 300)
         && HOLDS (self->mediums, gint32, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14)
         && HOLDS (self->larges, gint64, G_MAXINT64, -1)
         && HOLDS (self->reals, double, 1.5, -INFINITY) && self->blobs->len == 2
         && is_bytes (self->blobs->pdata[0], "", 0) && is_bytes (self->blobs->pdata[1], "\xff", 1)
         && self->groups->len == 0 && HOLDS_STRINGS (self->tags, "x", "")
         && self->empties->len == 2;
}

static void
fill_maps (ApacheContainers *self)
{
  GArray *mix = g_array_new (FALSE, FALSE, sizeof (ApacheColour));
  APPEND (mix, ApacheColour, APACHE_COLOUR_RED, APACHE_COLOUR_WHITE);
  GHashTable *inner = g_hash_table_new_full (thrift_int16_hash, thrift_int16_equal, g_free, g_free);
  g_hash_table_insert (inner, BOX (gint16, 7), g_strdup ("seven"));

  g_hash_table_insert (self->points, BOX (gint64, -5),
                       place (g_object_new (APACHE_TYPE_POINT, NULL), 1, 2));
  g_hash_table_insert (self->mixes, GINT_TO_POINTER (APACHE_COLOUR_BLUE), mix);
  g_hash_table_insert (self->nested, BOX (gboolean, TRUE), inner);
  g_hash_table_insert (self->by_real, BOX (double, 2.5), new_bytes ("\xff", 1));
}

static gboolean
has_maps (const ApacheContainers *self)
{
  GArray *mix = only_value (self->mixes, GINT_TO_POINTER (APACHE_COLOUR_BLUE));
  GHashTable *inner = only_value (self->nested, &(gboolean){ TRUE });
  return is_point (only_value (self->points, &(gint64){ -5 }), 1, 2) && mix != NULL
         && HOLDS (mix, ApacheColour, APACHE_COLOUR_RED, APACHE_COLOUR_WHITE)
         && is_text (only_value (inner, &(gint16){ 7 }), "seven")
         && is_bytes (only_value (self->by_real, &(double){ 2.5 }), "\xff", 1)
         && g_hash_table_size (self->series) == 0;
}

static const char *const words[] = { "one", "two", "three" };
static const char *const count_keys[] = { "a", "b", "c" };

static void
fill_words_and_counts (ApacheContainers *self, guint n)
{
  for (guint i = 0; i < n; i++)
    {
      g_hash_table_add (self->words, g_strdup (words[i]));
      g_hash_table_insert (self->counts, g_strdup (count_keys[i]), BOX (gint32, i + 1));
    }
}

static gboolean
has_words_and_counts (const ApacheContainers *self, guint n)
{
  for (guint i = 0; i < n; i++)
    {
      const gint32 *count = g_hash_table_lookup (self->counts, count_keys[i]);
      if (!g_hash_table_contains (self->words, words[i]) || count == NULL
          || *count != (gint32) i + 1)
        return FALSE;
    }
  return g_hash_table_size (self->words) == n && g_hash_table_size (self->counts) == n;
}

/* c_glib leaves out the defaults of enums, maps and structs. */
static void
fill_defaults (ApacheDefaults *self)
{
  self->id = 7;
  SET (self, retries, 4);
  g_free (self->greeting);
  self->greeting = g_strdup (GREETING);
  self->colour = APACHE_COLOUR_GREEN;
  g_hash_table_insert (self->limits, g_strdup ("depth"), BOX (gint64, 64));
  self->position->y = 7;
  self->unit = APACHE_UNIT_FOOT;
}

/* It appends a list that it reads to that list's default. */
static gboolean
is_defaults (const ApacheDefaults *self)
{
  const gint64 *depth = only_value (self->limits, "depth");
  return self->id == 7 && !self->__isset_nickname && self->retries == 4 && self->active
         && self->ratio == 2.5e-3 && is_text (self->greeting, GREETING)
         && self->colour == APACHE_COLOUR_GREEN && HOLDS (self->primes, gint32, 2, 3, 5, 2, 3, 5)
         && depth != NULL && *depth == 64 && is_point (self->position, -3, 7)
         && self->unit == APACHE_UNIT_FOOT;
}

static void
fill_shapes (GPtrArray *list)
{
  ApacheShape *shapes[4];
  for (gsize i = 0; i < G_N_ELEMENTS (shapes); i++)
    shapes[i] = append_new (list, APACHE_TYPE_SHAPE);
  SET (shapes[0], radius, 2);
  place (shapes[1]->corner, 3, 4);
  shapes[1]->__isset_corner = TRUE;
  place (append_new (shapes[2]->outline, APACHE_TYPE_POINT), 5, 6);
  shapes[2]->__isset_outline = TRUE;
  SET (shapes[3], label, g_strdup ("square"));
}

static gboolean
is_shapes (const GPtrArray *list)
{
  ApacheShape **shapes = (ApacheShape **) list->pdata;
  return list->len == 4 && shapes[0]->radius == 2 && is_point (shapes[1]->corner, 3, 4)
         && shapes[2]->outline->len == 1 && is_point (shapes[2]->outline->pdata[0], 5, 6)
         && is_text (shapes[3]->label, "square");
}

static void
fill_tree (ApacheTree *root)
{
  ApacheTree *child = append_new (root->children, APACHE_TYPE_TREE);
  ApacheLeaf *leaf = append_new (child->leaves, APACHE_TYPE_LEAF);
  root->name = g_strdup ("root");
  child->name = g_strdup ("child");
  leaf->weight = 9;
}

static gboolean
is_tree (const ApacheTree *root)
{
  const ApacheTree *child = root->children->len == 1 ? root->children->pdata[0] : NULL;
  return is_text (root->name, "root") && root->leaves->len == 0 && child != NULL
         && is_text (child->name, "child") && child->children->len == 0 && child->leaves->len == 1
         && ((ApacheLeaf *) child->leaves->pdata[0])->weight == 9;
}

static void
fill_with_words (ApacheEverything *self, guint n_words)
{
  fill_scalars (self->scalars);
  fill_lists (self->containers);
  fill_maps (self->containers);
  fill_words_and_counts (self->containers, n_words);
  fill_defaults (self->defaults);
  fill_shapes (self->shapes);
  fill_tree (self->tree);

  SET (self, refusal, g_object_new (APACHE_TYPE_REFUSAL, "code", 403, "why", "no", NULL));
  self->__isset_containers = self->__isset_defaults = self->__isset_tree = TRUE;
}

static gboolean
is_with_words (const ApacheEverything *self, guint n_words)
{
  return is_scalars (self->scalars) && has_lists (self->containers) && has_maps (self->containers)
         && has_words_and_counts (self->containers, n_words) && is_defaults (self->defaults)
         && is_shapes (self->shapes) && is_tree (self->tree) && self->refusal != NULL
         && self->refusal->code == 403 && is_text (self->refusal->why, "no");
}

static void
fill_everything (gpointer value)
{
  fill_with_words (value, 1);
}

static gboolean
is_everything (gconstpointer value)
{
  return is_with_words (value, 1);
}

static void
fill_unordered (gpointer value)
{
  fill_with_words (value, 3);
}

static gboolean
is_unordered (gconstpointer value)
{
  return is_with_words (value, 3);
}

static void
fill_sparse (gpointer value)
{
  ApacheSparse *self = value;
  SET (self, far, TRUE);
  SET (self, near, FALSE);
  SET (self, last, -1);
  self->__isset_nothing = TRUE;
}

static gboolean
is_sparse (gconstpointer value)
{
  const ApacheSparse *self = value;
  return self->far && self->__isset_near && !self->near && self->last == -1
         && self->__isset_nothing;
}

static void
fill_implicit (gpointer value)
{
  ApacheImplicit *self = value;
  self->first = g_strdup ("one");
  self->second = 2;
  self->explicit_one = 3;
}

static gboolean
is_implicit (gconstpointer value)
{
  const ApacheImplicit *self = value;
  return is_text (self->first, "one") && self->second == 2 && self->explicit_one == 3;
}

const CGlibCase c_glib_everything_cases[] = {
  { "everything", apache_everything_get_type, fill_everything, is_everything },
  { "unordered", apache_everything_get_type, fill_unordered, is_unordered },
  { "sparse", apache_sparse_get_type, fill_sparse, is_sparse },
  { "implicit", apache_implicit_get_type, fill_implicit, is_implicit },
  { 0 },
};
