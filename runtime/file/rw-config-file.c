#include "runtime/file/rw-output-file.h"

gboolean
rw_model_config_save (const RwModelConfig *self, const char *path, RwProtocol protocol,
                      GError **error)
{
  g_return_val_if_fail (self != NULL && path != NULL, FALSE);

  g_autoptr (GBytes) bytes = rw_model_config_serialize (self, protocol, error);
  return bytes != NULL && rw_output_file_save (path, bytes, error);
}
