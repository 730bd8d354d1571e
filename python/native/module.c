/* recwire._native, whose interface is recwire/_native.pyi. */
#include "native.h"

#define VERSION                  \
  G_STRINGIFY (RW_VERSION_MAJOR) \
  "." G_STRINGIFY (RW_VERSION_MINOR) "." G_STRINGIFY (RW_VERSION_MICRO)

static PyModuleDef definition = {
  .m_base = PyModuleDef_HEAD_INIT,
  .m_name = "recwire._native",
  .m_doc = "The C library. Use it through the recwire package.",
  .m_size = -1,
};

PyMODINIT_FUNC PyInit__native (void);

PyMODINIT_FUNC
PyInit__native (void)
{
  PyTypeObject *types[] = { &array_type, &model_type, &context_type, &fence_type };
  PyMethodDef *functions[]
      = { arrow_functions,   borrow_functions, batch_functions, gpu_functions,  jagged_functions,
          permute_functions, model_functions,  file_functions,  shard_functions };

  g_autoptr (PyObject) module = PyModule_Create (&definition);
  if (module == NULL || PyModule_AddStringConstant (module, "VERSION", VERSION) < 0
      || PyModule_AddIntConstant (module, "MAX_BYTES", RW_DEFAULT_MAX_BYTES) < 0)
    return NULL;
  for (gsize i = 0; i < G_N_ELEMENTS (types); i++)
    if (PyModule_AddType (module, types[i]) < 0)
      return NULL;
  for (gsize i = 0; i < G_N_ELEMENTS (functions); i++)
    if (PyModule_AddFunctions (module, functions[i]) < 0)
      return NULL;
  return g_steal_pointer (&module);
}
