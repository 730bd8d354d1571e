/* Scores two requests with the folder that train.py wrote, through ONNX Runtime's C API. */
#include <onnxruntime_c_api.h>
#include <stdio.h>
#include <stdlib.h>

#define BATCH_SIZE 2
#define COUNT(array) ((int64_t) (sizeof (array) / sizeof *(array)))

static const OrtApi *ort;

static void
check (OrtStatus *status)
{
  if (status == NULL)
    return;
  fprintf (stderr, "score: %s\n", ort->GetErrorMessage (status));
  exit (1);
}

static OrtValue *
wrap (void *data, size_t n_bytes, const int64_t *shape, size_t rank, ONNXTensorElementDataType type)
{
  OrtMemoryInfo *cpu;
  OrtValue *tensor;
  check (ort->CreateCpuMemoryInfo (OrtDeviceAllocator, OrtMemTypeDefault, &cpu));
  check (ort->CreateTensorWithDataAsOrtValue (cpu, data, n_bytes, shape, rank, type, &tensor));
  ort->ReleaseMemoryInfo (cpu);
  return tensor;
}

int
main (int argc, char **argv)
{
  if (argc != 3)
    {
      fputs ("Usage: score FOLDER/model.onnx PATH/librecwire-onnx.so\n", stderr);
      return 2;
    }

  OrtEnv *env;
  OrtSessionOptions *options;
  OrtSession *session;
  ort = OrtGetApiBase ()->GetApi (ORT_API_VERSION);
  check (ort->CreateEnv (ORT_LOGGING_LEVEL_ERROR, "score", &env));
  check (ort->CreateSessionOptions (&options));
  check (ort->RegisterCustomOpsLibrary_V2 (options, argv[2])); /* the only line about recwire */
  check (ort->CreateSession (env, argv[1], options, &session));

  /* The bags go key by key, in the order of the export's sample: user, item and history. */
  int64_t values[] = { 17, 42, 8, 31, 5, 8, 60, 99 };
  int64_t lengths[][BATCH_SIZE] = { { 1, 1 }, { 1, 1 }, { 3, 1 } };
  float dense[BATCH_SIZE][4] = { { 0.5F, -1, 0, 2 }, { -0.25F, 0, 1, 1 } }, logits[BATCH_SIZE];

  const ONNXTensorElementDataType f32 = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
  const ONNXTensorElementDataType i64 = ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64;
  const char *names[] = { "dense_features", "sparse_features.values", "sparse_features.lengths" };
  OrtValue *inputs[] = {
    wrap (dense, sizeof dense, (int64_t[]){ BATCH_SIZE, COUNT (*dense) }, 2, f32),
    wrap (values, sizeof values, (int64_t[]){ COUNT (values) }, 1, i64),
    wrap (lengths, sizeof lengths, (int64_t[]){ COUNT (lengths), BATCH_SIZE }, 2, i64),
  };
  OrtValue *output = wrap (logits, sizeof logits, (int64_t[]){ BATCH_SIZE, 1 }, 2, f32);
  check (ort->Run (session, NULL, names, (const OrtValue *const *) inputs, COUNT (names),
                   (const char *[]){ "output" }, 1, &output));
  printf ("%.6f %.6f\n", logits[0], logits[1]);

  for (int i = 0; i < COUNT (names); i++)
    ort->ReleaseValue (inputs[i]);
  ort->ReleaseValue (output);
  ort->ReleaseSession (session);
  ort->ReleaseSessionOptions (options);
  ort->ReleaseEnv (env);
  return 0;
}
