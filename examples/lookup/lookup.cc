// lookup.c, in C++: lookup MODEL.rwm
#include <cstdio>
#include <recwire/recwire.h>
#include <vector>

// @shape must outlive the tensor.
template <typename Element>
static DLTensor
describe (std::vector<Element> &elements, DLDataTypeCode code, std::vector<int64_t> &shape)
{
  DLDataType dtype = { static_cast<uint8_t> (code), 8 * sizeof (Element), 1 };
  return { elements.data (),
           { kDLCPU, 0 },
           static_cast<int> (shape.size ()),
           dtype,
           shape.data (),
           nullptr,
           0 };
}

int
main (int argc, char **argv)
{
  const char *keys[] = { "user", "movie", "watched", "genres" };
  std::vector<int32_t> lengths = { 1, 1, 3, 2 };
  std::vector<int64_t> ids = { 3, 12, 2, 5, 17, 0, 4 };
  std::vector<float> pooled (16);
  std::vector<int64_t> lengths_shape = { 4 }, ids_shape = { 7 }, pooled_shape = { 1, 16 };
  DLTensor lengths_tensor = describe (lengths, kDLInt, lengths_shape);
  DLTensor ids_tensor = describe (ids, kDLInt, ids_shape);
  DLTensor output = describe (pooled, kDLFloat, pooled_shape);

  RwKjtParts parts = {};
  parts.keys = keys;
  parts.n_keys = G_N_ELEMENTS (keys);
  parts.values = &ids_tensor;
  parts.lengths = &lengths_tensor;

  g_autoptr (GError) error = nullptr;
  g_autoptr (RwModel) model = rw_model_open (argc > 1 ? argv[1] : "model.rwm", nullptr, &error);
  g_autoptr (RwContext) context = model ? rw_context_new (model, nullptr, &error) : nullptr;
  g_autoptr (RwKeyedJaggedTensor) batch = context ? rw_kjt_new (&parts, &error) : nullptr;
  if (batch == nullptr || !rw_context_forward (context, batch, &output, 1, &error))
    {
      std::fprintf (stderr, "%s\n", error->message);
      return 1;
    }

  for (float value : pooled)
    std::printf ("%g\n", value);
  return 0;
}
