/* Frames in and out of a processor, with no socket. Row i of each table is filled with i + 1. */
#include "runtime/serve/rw-processor.h"
#include "runtime/tensor/rw-tensor-private.h"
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

static RwPackedIntegers
pack (const DLTensor *tensor)
{
  if (tensor == NULL)
    return (RwPackedIntegers){ 0 };
  return (RwPackedIntegers){ tensor->dtype.bits == 64 ? RW_INTEGER_TYPE_INT64
                                                      : RW_INTEGER_TYPE_INT32,
                             { tensor->data, rw_tensor_get_n_bytes (tensor) } };
}

static GBytes *
encode_call (const char *batch_json, RwProtocol protocol)
{
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch (batch_json);
  RwString keys[] = { rw_string ("a"), rw_string ("b") };
  gint32 strides[]
      = { (gint32) rw_kjt_get_stride (batch, 0), (gint32) rw_kjt_get_stride (batch, 1) };
  RwPackedIntegers values = pack (rw_kjt_get_values (batch));
  RwPackedIntegers lengths = pack (rw_kjt_get_lengths (batch, NULL));
  RwPackedIntegers inverse_indices = pack (rw_kjt_get_inverse_indices (batch));
  bool has_inverse_indices = inverse_indices.data.data != NULL;
  RwPackedBatch packed = {
    .keys = { .items = keys, .length = 2 },
    .values = &values,
    .lengths = &lengths,
    .weights = pack (rw_kjt_get_weights (batch)).data,
    .stride_per_key = { .items = strides, .length = 2 },
    .inverse_indices = has_inverse_indices ? &inverse_indices : NULL,
    .inverse_keys = { .items = keys, .length = 2 },
    .has = { .weights = true,
             .stride_per_key = rw_kjt_has_variable_stride (batch),
             .inverse_keys = has_inverse_indices },
  };

  RwLookupRequest request = { .batch = &packed };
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
look_up (RwLookupProcessor *processor, GBytes *call, RwProtocol protocol, RwArena *arena)
{
  RwMessagePieces reply;
  if (!rw_lookup_processor.answer (processor, &(RwRpcRequest){ .message = view (call) }, &reply,
                                   NULL))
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
  g_autoptr (RwServerState) server = rw_server_state_new (model, MAX_BYTES, MAX_BYTES);
  g_autoptr (RwLookupProcessor) processor = rw_lookup_processor.open (server);
  for (RwProtocol protocol = RW_PROTOCOL_BINARY; protocol <= RW_PROTOCOL_COMPACT; protocol++)
    {
      g_autoptr (GBytes) call = encode_call (PLAIN_BATCH, protocol);
      RwMessagePieces reply;
      REQUIRE (rw_lookup_processor.answer (processor, &(RwRpcRequest){ .message = view (call) },
                                           &reply, NULL));
      REQUIRE (reply.length == 3);
      CHECK_INT (reply.items[1].length, sizeof (float[2][1000]));

      g_autoptr (RwArena) arena = rw_arena_new ();
      const RwPackedMatrix *blocks = look_up (processor, call, protocol, arena);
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
  g_autoptr (RwServerState) server = rw_server_state_new (model, MAX_BYTES, MAX_BYTES);
  g_autoptr (RwLookupProcessor) processor = rw_lookup_processor.open (server);
  g_autoptr (GBytes) call = encode_call (batch_json, protocol);
  g_autoptr (RwArena) arena = rw_arena_new ();

  for (int i = 0; i < 3000; i++)
    {
      g_autoptr (GBytes) damaged = damage (call);
      g_autoptr (GError) error = NULL;
      RwMessagePieces reply;
      REQUIRE (rw_lookup_processor.answer (processor, &(RwRpcRequest){ .message = view (damaged) },
                                           &reply, &error)
               == (error == NULL));
      REQUIRE (look_up (processor, call, protocol, arena) != NULL);
      rw_arena_reset (arena);
    }

  RwCounters counters = rw_server_state_get_counters (server);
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
  RwServerState *server;
  GBytes *call;
  atomic_long width; /* of the last output; -1 after a failure */
  atomic_bool is_over;
} Caller;

static gpointer
keep_calling (gpointer data)
{
  Caller *self = data;
  g_autoptr (RwLookupProcessor) processor = rw_lookup_processor.open (self->server);
  g_autoptr (RwArena) arena = rw_arena_new ();
  while (!self->is_over && self->width >= 0)
    {
      const RwPackedMatrix *output = look_up (processor, self->call, RW_PROTOCOL_BINARY, arena);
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
  g_autoptr (RwServerState) server = rw_server_state_new (models[0], MAX_BYTES, MAX_BYTES);

  Caller callers[N_THREADS];
  pthread_t threads[N_THREADS];
  for (int i = 0; i < N_THREADS; i++)
    {
      callers[i] = (Caller){ .server = server, .call = call };
      REQUIRE (pthread_create (&threads[i], NULL, keep_calling, &callers[i]) == 0);
    }

  /* The test lets go of each model, so a caller may be the one to free it. */
  for (gsize i = 0; i < G_N_ELEMENTS (models); i++)
    {
      long width = (long) models[i]->model->plan->outputs[0].width;
      rw_server_state_swap_model (server, models[i]);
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
