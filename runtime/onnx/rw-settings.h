/* What a session's config entries ask of the operator. */
#pragma once

#include <onnxruntime_c_api.h>
#include <recwire/recwire.h>

typedef struct
{
  guint n_threads;
  RwLoad load;
  RwBadIds bad_ids;
  gboolean truncate;
} Settings;

gboolean settings_read (Settings *self, const OrtApi *ort, const OrtSessionOptions *options,
                        GError **error);
