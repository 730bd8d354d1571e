/* Frames in and out of a session, with no socket. Row i of each table is filled with i + 1. */
#include "runtime/serve/rw-packed-batch.h"
#include "runtime/serve/rw-session.h"
#include "tests/runtime/models.h"

#define MODEL_OF_DIM(dim) \
  EBC ("'is_weighted': true, 'tables': [" TABLE ("a", 9, dim, "") ", " TABLE ("b", 9, 1, "") "]")
#define BAGS "'keys': ['a', 'b'], 'values': [0, 3, 2, 8], 'weights': [1, 1, 1, 1], "
#define PLAIN_BATCH "{" BAGS "'lengths': [2, 0, 1, 1]}"
#define UNEVEN_BAGS BAGS "'lengths': [2, 1, 1], 'stride_per_key_per_rank': [[1], [2]]"
#define FIRST_VALUE 5

#define MAX_BYTES (1 << 20)
#define N_THREADS 3

static RwServedModel *
serve_model (const char *json, RwModelPart part)
{
  g_autoptr (GError) error = NULL;
  const char *path = export_counting_model (json, NULL);
  if (part == RW_MODEL_PART_REMOTE)
    {
      const char *whole = path, *compute = rw_test_scratch_path ("compute.rwm");
      path = rw_test_scratch_path ("remote.rwm");
      REQUIRE_OK (rw_split_model_file (whole, compute, path, NULL, NULL, &error), error);
    }

  g_autoptr (RwModel) model = rw_model_open (path, NULL, &error);
  REQUIRE_OK (model, error);
  RwServedModel *served = rw_served_model_new (model, &(RwContextOptions){ 0 }, &error);
  REQUIRE_OK (served, error);
  return served;
}

static GBytes *
encode_call (const char *batch_json, RwProtocol protocol)
{
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch (batch_json);
  const char *keys[] = { "a", "b" };
  const gsize strides[] = { rw_kjt_get_stride (batch, 0), rw_kjt_get_stride (batch, 1) };
  RwKjtParts parts = {
    .keys = keys,
    .n_keys = 2,
    .values = rw_kjt_get_values (batch),
    .lengths = rw_kjt_get_lengths (batch, NULL),
    .weights = rw_kjt_get_weights (batch),
    .stride_per_key = rw_kjt_has_variable_stride (batch) ? strides : NULL,
    .inverse_indices = rw_kjt_get_inverse_indices (batch),
    .inverse_keys = keys,
    .n_inverse_keys = rw_kjt_get_n_inverse_keys (batch),
  };

  g_autoptr (RwArena) arena = rw_arena_new ();
  RwLookupRequest request = { .batch = rw_packed_batch_from_parts (&parts, arena, NULL) };
  return rw_encode_message (&(RwMessageHeader){ rw_string ("lookup"), RW_MESSAGE_CALL, 7 },
                            &rw_lookup_service_lookup_args_descriptor,
                            &(RwLookupServiceLookupArgs){ .request = &request }, protocol, NULL);
}

static RwBinary
view (GBytes *bytes)
{
  return (RwBinary){ g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes) };
}

/* Returns: (nullable): the result in @reply, or NULL if it is no reply to a lookup. */
static const RwLookupServiceLookupResult *
decode_reply (RwMessagePieces reply, RwProtocol protocol, RwArena *arena)
{
  g_autoptr (GByteArray) joined = g_byte_array_new ();
  for (gsize i = 0; i < reply.length; i++)
    g_byte_array_append (joined, reply.items[i].data, reply.items[i].length);

  RwMessageHeader header;
  gsize size;
  if (!rw_decode_message_header (joined->data, joined->len, protocol, arena, &header, &size, NULL)
      || header.type != RW_MESSAGE_REPLY)
    return NULL;
  return rw_decode (&rw_lookup_service_lookup_result_descriptor, joined->data + size,
                    joined->len - size, protocol, NULL, arena, NULL);
}

/* Returns: (nullable): the first output, if every step went well and it starts as it should. */
static const RwPackedMatrix *
look_up (RwSession *session, GBytes *call, RwProtocol protocol, RwArena *arena)
{
  RwMessagePieces reply;
  if (!rw_session_answer (session, view (call), &reply, NULL))
    return NULL;
  const RwLookupServiceLookupResult *result = decode_reply (reply, protocol, arena);
  if (result == NULL || result->success == NULL)
    return NULL;
  const RwPackedMatrix *output = result->success->outputs.items;
  return *(const float *) output->data.data == FIRST_VALUE ? output : NULL;
}

static void
long_outputs_are_sent_from_where_they_lie (void)
{
  g_autoptr (RwServedModel) model = serve_model (MODEL_OF_DIM (1000), RW_MODEL_PART_REMOTE);
  g_autoptr (RwHost) host = rw_host_new (model, MAX_BYTES, MAX_BYTES);
  g_autoptr (RwSession) session = rw_session_new (host);
  for (RwProtocol protocol = RW_PROTOCOL_BINARY; protocol <= RW_PROTOCOL_COMPACT; protocol++)
    {
      g_autoptr (GBytes) call = encode_call (PLAIN_BATCH, protocol);
      RwMessagePieces reply;
      REQUIRE (rw_session_answer (session, view (call), &reply, NULL));
      REQUIRE (reply.length == 3);
      CHECK_INT (reply.items[1].length, sizeof (float[2][1000]));

      g_autoptr (RwArena) arena = rw_arena_new ();
      const RwPackedMatrix *blocks = look_up (session, call, protocol, arena);
      REQUIRE (blocks != NULL);
      CHECK (((const float *) blocks[0].data.data)[999] == FIRST_VALUE);
      CHECK (((const float *) blocks[1].data.data)[1] == 9);
    }
}

/* The result has no room to spare, so that a sanitizer sees any read past its end. */
static GBytes *
damage (GBytes *call)
{
  static const guint8 edges[] = { 0, 1, 2, 0x7f, 0x80, 0xff };
  GRand *random = rw_test_rand ();
  RwBinary whole = view (call);
  gint32 size = (gint32) whole.length;
  if (g_rand_int_range (random, 0, 8) == 0)
    size = g_rand_int_range (random, 1, size);

  guint8 *bytes = g_memdup2 (whole.data, size);
  for (int n_left = g_rand_int_range (random, 1, 4); n_left > 0; n_left--)
    bytes[g_rand_int_range (random, 0, size)]
        = g_rand_boolean (random) ? edges[g_rand_int_range (random, 0, sizeof edges)]
                                  : g_rand_int (random);
  return g_bytes_new_take (bytes, size);
}

static void
check_damaged_calls (RwModelPart part, const char *batch_json, RwProtocol protocol)
{
  g_autoptr (RwServedModel) model = serve_model (MODEL_OF_DIM (2), part);
  g_autoptr (RwHost) host = rw_host_new (model, MAX_BYTES, MAX_BYTES);
  g_autoptr (RwSession) session = rw_session_new (host);
  g_autoptr (GBytes) call = encode_call (batch_json, protocol);
  g_autoptr (RwArena) arena = rw_arena_new ();

  for (int i = 0; i < 3000; i++)
    {
      g_autoptr (GBytes) damaged = damage (call);
      g_autoptr (GError) error = NULL;
      RwMessagePieces reply;
      REQUIRE (rw_session_answer (session, view (damaged), &reply, &error) == (error == NULL));
      REQUIRE (look_up (session, call, protocol, arena) != NULL);
      rw_arena_reset (arena);
    }

  RwCounters counters = rw_host_get_counters (host);
  CHECK (counters.bad_frames > 0 && counters.refusals > 0 && counters.lookups > 3000);
}

static void
no_damaged_frame_spoils_the_next (void)
{
  for (RwProtocol protocol = RW_PROTOCOL_BINARY; protocol <= RW_PROTOCOL_COMPACT; protocol++)
    {
      check_damaged_calls (RW_MODEL_PART_WHOLE, PLAIN_BATCH, protocol);
      check_damaged_calls (RW_MODEL_PART_REMOTE, "{" UNEVEN_BAGS "}", protocol);
      check_damaged_calls (RW_MODEL_PART_WHOLE,
                           "{" UNEVEN_BAGS ", 'inverse_indices': [['a', 'b'], [[0, 0], [1, 0]]]}",
                           protocol);
    }
}

typedef struct
{
  RwHost *host;
  GBytes *call;
  atomic_long width; /* of the last output; -1 after a failure */
  atomic_bool is_over;
} Caller;

static gpointer
keep_calling (gpointer data)
{
  Caller *self = data;
  g_autoptr (RwSession) session = rw_session_new (self->host);
  g_autoptr (RwArena) arena = rw_arena_new ();
  while (!self->is_over && self->width >= 0)
    {
      const RwPackedMatrix *output = look_up (session, self->call, RW_PROTOCOL_BINARY, arena);
      self->width = output != NULL ? output->columns : -1;
      rw_arena_reset (arena);
      sched_yield ();
    }
  return NULL;
}

static void
every_caller_meets_every_model_of_a_series (void)
{
  g_autoptr (GBytes) call = encode_call (PLAIN_BATCH, RW_PROTOCOL_BINARY);
  RwServedModel *models[20];
  for (gsize i = 0; i < G_N_ELEMENTS (models); i++)
    models[i] = serve_model (i % 2 ? MODEL_OF_DIM (3) : MODEL_OF_DIM (2), RW_MODEL_PART_WHOLE);
  g_autoptr (RwHost) host = rw_host_new (models[0], MAX_BYTES, MAX_BYTES);

  /* The first call registers GObject types, under locks that ThreadSanitizer cannot see. */
  g_autoptr (RwSession) first = rw_session_new (host);
  g_autoptr (RwArena) arena = rw_arena_new ();
  REQUIRE (look_up (first, call, RW_PROTOCOL_BINARY, arena) != NULL);

  Caller callers[N_THREADS];
  pthread_t threads[N_THREADS];
  for (int i = 0; i < N_THREADS; i++)
    {
      callers[i] = (Caller){ .host = host, .call = call };
      REQUIRE (pthread_create (&threads[i], NULL, keep_calling, &callers[i]) == 0);
    }

  /* The test lets go of each model, so a caller may be the one to free it. */
  for (gsize i = 0; i < G_N_ELEMENTS (models); i++)
    {
      long width = (long) models[i]->outputs[0].width;
      rw_host_swap_model (host, models[i]);
      rw_served_model_unref (models[i]);
      for (Caller *caller = callers; caller < callers + N_THREADS; caller++)
        while (caller->width != width && caller->width >= 0)
          g_usleep (100);
    }

  for (int i = 0; i < N_THREADS; i++)
    {
      callers[i].is_over = true;
      pthread_join (threads[i], NULL);
      CHECK_INT (callers[i].width, 4);
    }
}

RW_TEST_MAIN (RW_TEST (long_outputs_are_sent_from_where_they_lie),
              RW_TEST (no_damaged_frame_spoils_the_next),
              RW_TEST (every_caller_meets_every_model_of_a_series))
