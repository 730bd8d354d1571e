/* Split, permute, concat and access by key: in chains, against a model that keeps each key apart.
 */
#include "tests/tensor/rw-tensor-test.h"

#define N_TRIALS 300
#define MAX_KEYS 5

/* What the batches of one trial have in common, so that they can be concatenated. */
typedef struct
{
  gboolean is_weighted, has_variable_stride;
  gsize stride;
} Kind;

typedef struct
{
  char name[2];
  gsize stride, lengths[4], n_values;
  int values[12];
} Key;

/* A tensor beside the keys that it should hold. */
typedef struct
{
  Kind kind;
  GArray *keys;
  RwKeyedJaggedTensor *kjt;
} Pair;

static void
pair_clear (Pair *self)
{
  g_array_unref (self->keys);
  rw_kjt_unref (self->kjt);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Pair, pair_clear)

static void
add_number (cJSON *record, const char *name, double number)
{
  cJSON_AddItemToArray (json_get (record, name), cJSON_CreateNumber (number));
}

static cJSON *
record_from_keys (Kind kind, const Key *keys, gsize n_keys)
{
  cJSON *record = json_parse ("{'keys': [], 'lengths': [], 'offsets': [0], 'values': []}");
  if (kind.is_weighted)
    cJSON_AddArrayToObject (record, "weights");
  if (kind.has_variable_stride)
    cJSON_AddArrayToObject (record, "stride_per_key");

  gsize offset = 0;
  for (gsize i = 0; i < n_keys; i++)
    {
      cJSON_AddItemToArray (json_get (record, "keys"), cJSON_CreateString (keys[i].name));
      if (kind.has_variable_stride)
        add_number (record, "stride_per_key", (double) keys[i].stride);
      for (gsize bag = 0; bag < keys[i].stride; bag++)
        {
          offset += keys[i].lengths[bag];
          add_number (record, "lengths", (double) keys[i].lengths[bag]);
          add_number (record, "offsets", (double) offset);
        }
      for (gsize j = 0; j < keys[i].n_values; j++)
        {
          add_number (record, "values", keys[i].values[j]);
          if (kind.is_weighted)
            add_number (record, "weights", keys[i].values[j] / 4.0);
        }
    }
  return record;
}

static Key *
get_keys (const Pair *self)
{
  return (Key *) self->keys->data;
}

static GArray *
new_keys (void)
{
  return g_array_sized_new (FALSE, FALSE, sizeof (Key), 1);
}

static Pair
random_pair (Kind kind)
{
  Pair pair = { kind, new_keys (), NULL };
  for (gsize n_left = random_up_to (MAX_KEYS); n_left > 0; n_left--)
    {
      Key key = { .name = { (char) ('a' + random_up_to (5)) } };
      key.stride = kind.has_variable_stride ? random_up_to (4) : kind.stride;
      for (gsize bag = 0; bag < key.stride; bag++)
        key.n_values += key.lengths[bag] = random_up_to (3);
      for (gsize i = 0; i < key.n_values; i++)
        key.values[i] = (int) random_up_to (2000) - 1000;
      g_array_append_val (pair.keys, key);
    }

  g_autoptr (cJSON) record = record_from_keys (kind, get_keys (&pair), pair.keys->len);
  pair.kjt = record_to_kjt (record);
  return pair;
}

static void
check_keys (const RwKeyedJaggedTensor *kjt, Kind kind, const Key *keys, gsize n_keys)
{
  g_autoptr (cJSON) actual = record_from_kjt (kjt);
  g_autoptr (cJSON) expected = record_from_keys (kind, keys, n_keys);
  if (json_get_length (json_get (actual, "offsets")) == 0 && n_keys == 0)
    add_number (actual, "offsets",
                0); /* an empty part has none; the fixtures check which those are */
  CHECK_JSON (actual, expected);
}

/* Drops the tensor that the operation was done on, which the result must outlive. */
static void
move_on (Pair *self, RwKeyedJaggedTensor *result, GArray *keys)
{
  REQUIRE (result != NULL);
  pair_clear (self);
  *self = (Pair){ self->kind, keys, result };
  check_keys (self->kjt, self->kind, get_keys (self), self->keys->len);
}

static void
split_at_random (Pair *self)
{
  gsize segments[3], firsts[3], n_taken = 0;
  for (gsize i = 0; i < 3; i++)
    {
      firsts[i] = n_taken;
      n_taken += segments[i] = random_up_to (self->keys->len - n_taken);
    }

  g_autoptr (GPtrArray) parts = rw_kjt_split (self->kjt, segments, 3, NULL);
  REQUIRE (parts != NULL && parts->len == 3);
  for (gsize i = 0; i < 3; i++)
    {
      check_keys (parts->pdata[i], self->kind, get_keys (self) + firsts[i], segments[i]);
      CHECK ((parts->pdata[i] == self->kjt) == (segments[i] == self->keys->len));
    }

  gsize kept = random_up_to (2);
  move_on (self, rw_kjt_ref (parts->pdata[kept]),
           g_array_append_vals (new_keys (), get_keys (self) + firsts[kept], segments[kept]));
}

static void
permute_at_random (Pair *self)
{
  gsize indices[MAX_KEYS], n_indices = self->keys->len > 0 ? random_up_to (MAX_KEYS) : 0;
  GArray *keys = new_keys ();
  for (gsize i = 0; i < n_indices; i++)
    {
      indices[i] = random_up_to (self->keys->len - 1);
      g_array_append_val (keys, get_keys (self)[indices[i]]);
    }
  move_on (self, rw_kjt_permute (self->kjt, indices, n_indices, NULL), keys);
}

static void
concat_at_random (Pair *self)
{
  g_auto (Pair) other = random_pair (self->kind);
  const RwKeyedJaggedTensor *inputs[] = { other.kjt, self->kjt, other.kjt };
  GArray *keys = g_array_append_vals (new_keys (), get_keys (&other), other.keys->len);
  g_array_append_vals (keys, get_keys (self), self->keys->len);
  g_array_append_vals (keys, get_keys (&other), other.keys->len);
  move_on (self, rw_kjt_concat (inputs, 3, NULL), keys);
}

static void
view_at_random (Pair *self)
{
  if (self->keys->len == 0)
    return;

  const Key *last = get_keys (self) + self->keys->len - 1;
  const char *name = get_keys (self)[random_up_to (self->keys->len - 1)].name;
  while (last->name[0] != name[0])
    last--;
  move_on (self, rw_kjt_view_key (self->kjt, name, NULL),
           g_array_append_vals (new_keys (), last, 1));
}

static void
chains_of_operations_match_the_model (void)
{
  void (*const operations[]) (Pair *)
      = { split_at_random, permute_at_random, concat_at_random, view_at_random };
  for (int trial = 0; trial < N_TRIALS; trial++)
    {
      g_auto (Pair) pair = random_pair ((Kind){ trial % 2, trial / 2 % 2, random_up_to (4) });
      for (int step = 0; step < 8; step++)
        operations[random_up_to (G_N_ELEMENTS (operations) - 1)](&pair);
    }
}

static RwKeyedJaggedTensor *
parse_kjt (const char *members)
{
  g_autofree char *text = g_strdup_printf ("{%s}", members);
  g_autoptr (cJSON) record = json_parse (text);
  return record_to_kjt (record);
}

#define ONE_BAG "'keys': ['a'], 'lengths': [1], 'offsets': [0, 1], 'values': [5]"
#define TWO_BAGS "'lengths': [1, 2], 'offsets': [0, 1, 3], 'values': [5, 6, 7]"

static void
parts_are_views (void)
{
  g_autoptr (RwKeyedJaggedTensor) kjt
      = parse_kjt ("'keys': ['a', 'b'], 'weights': [1, 2, 3], " TWO_BAGS);
  g_autoptr (GPtrArray) parts = rw_kjt_split (kjt, SIZES (1, 1), 2, NULL);
  REQUIRE (parts != NULL);

  const DLTensor *values = rw_kjt_get_values (kjt);
  CHECK (rw_kjt_get_values (parts->pdata[1])->data
         == (char *) values->data + values->dtype.bits / 8);
  CHECK (rw_kjt_get_weights (parts->pdata[1])->data
         == (float *) rw_kjt_get_weights (kjt)->data + 1);
}

static void
concat_widens_only_when_it_must (void)
{
  const DLTensor *lengths = INT32S (1);
  g_autoptr (RwKeyedJaggedTensor) narrow
      = NEW_KJT (NULL, .keys = NAMES ("a"), .n_keys = 1, .values = INT32S (-5), .lengths = lengths);
  g_autoptr (RwKeyedJaggedTensor) wide = NEW_KJT (
      NULL, .keys = NAMES ("b"), .n_keys = 1, .values = INT64S (G_MAXINT64), .lengths = lengths);
  const RwKeyedJaggedTensor *inputs[] = { narrow, narrow, wide };
  g_autoptr (RwKeyedJaggedTensor) same = rw_kjt_concat (inputs, 2, NULL);
  g_autoptr (RwKeyedJaggedTensor) mixed = rw_kjt_concat (inputs + 1, 2, NULL);
  REQUIRE (same != NULL && mixed != NULL && rw_kjt_get_values (mixed)->dtype.bits == 64);

  const gint64 *values = rw_kjt_get_values (mixed)->data;
  CHECK (values[0] == -5 && values[1] == G_MAXINT64);
  CHECK_INT (rw_kjt_get_values (same)->dtype.bits, 32);
}

static void
bad_selections_are_named (void)
{
  GError *error = NULL;
  g_autoptr (RwKeyedJaggedTensor) kjt = parse_kjt ("'keys': ['user', 'item'], " TWO_BAGS);
  CHECK (!rw_kjt_split (kjt, SIZES (1, 2), 2, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "segment 1 takes 2 keys", "1 of the 2");
  CHECK (!rw_kjt_split (kjt, SIZES (1, G_MAXSIZE), 2, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "segment 1");
  CHECK (!rw_kjt_permute (kjt, SIZES (1, 2), 2, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "indices[1] is 2", "2 keys");
  CHECK (!rw_kjt_view_key (kjt, "items", &error));
  CHECK_ERROR (error, RW_ERROR_NOT_FOUND, "no key 'items'", "did you mean 'item'");
  CHECK (!rw_kjt_concat (NULL, 0, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "empty list");
}

static void
unlike_inputs_are_not_concatenated (void)
{
  static const struct
  {
    const char *first, *second, *phrase;
  } cases[] = {
    { ONE_BAG, ONE_BAG ", 'weights': [1]", "input 1 has weights, and input 0 not" },
    { ONE_BAG ", 'stride_per_key': [1]", ONE_BAG, "input 0 has variable stride, and input 1 not" },
    { ONE_BAG, "'keys': ['b'], " TWO_BAGS, "key 'a' has a stride of 1, but key 'b' of 2" },
    { ONE_BAG, ONE_BAG ", 'inverse_keys': ['a'], 'inverse_indices': [[0]]",
      "input 1 has inverse indices" },
    { ONE_BAG ", 'inverse_keys': ['a'], 'inverse_indices': [[0]]",
      ONE_BAG ", 'inverse_keys': ['a'], 'inverse_indices': [[0, 0]]", "1 wide in input 0, but 2" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      GError *error = NULL;
      g_autoptr (RwKeyedJaggedTensor) first = parse_kjt (cases[i].first);
      g_autoptr (RwKeyedJaggedTensor) second = parse_kjt (cases[i].second);
      CHECK (!rw_kjt_concat ((const RwKeyedJaggedTensor *[]){ first, second }, 2, &error));
      CHECK_ERROR (error, RW_ERROR_INVALID, cases[i].phrase);
    }
}

RW_TEST_MAIN (RW_TEST (chains_of_operations_match_the_model), RW_TEST (parts_are_views),
              RW_TEST (concat_widens_only_when_it_must), RW_TEST (bad_selections_are_named),
              RW_TEST (unlike_inputs_are_not_concatenated))
