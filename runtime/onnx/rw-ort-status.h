/* Errors pass between ONNX Runtime's statuses and GError. */
#pragma once

#include <onnxruntime_c_api.h>
#include <recwire/recwire.h>

/* Frees @status, and returns whether it was a success. */
static inline gboolean
ort_check (const OrtApi *ort, OrtStatus *status, GError **error)
{
  if (status == NULL)
    return TRUE;

  g_set_error_literal (error, RW_ERROR, RW_ERROR_INVALID, ort->GetErrorMessage (status));
  ort->ReleaseStatus (status);
  return FALSE;
}

/* The message starts with the RwError, since ONNX Runtime has no codes for most of them. Hosts
 * decode it as UTF-8, which a path in it need not be. */
static inline OrtStatus *
ort_status_new (const OrtApi *ort, const GError *error)
{
  g_autofree char *text = g_utf8_make_valid (error->message, -1);
  g_autofree char *message = g_strdup_printf ("recwire error %d: %s", error->code, text);
  gboolean is_system = error->code == RW_ERROR_NO_MEMORY || error->code == RW_ERROR_IO;
  return ort->CreateStatus (is_system ? ORT_FAIL : ORT_INVALID_ARGUMENT, message);
}
