#include "runtime/base/rw-kernels.h"

#include "runtime/wire/rw-fail.h"

const RwCpuKernels *
rw_choose_cpu_kernels (GError **error)
{
  const RwCpuKernels *kernels = rw_cpu_kernels_get ();
  const char *wanted = g_getenv (RW_CPU_KERNELS_VARIABLE);
  if (wanted == NULL || *wanted == '\0' || g_str_equal (wanted, kernels->name))
    return kernels;

  g_autoptr (GString) choices = g_string_new (NULL);
  for (const RwCpuKernels *const *set = rw_cpu_kernels_list (); *set != NULL; set++)
    g_string_append_printf (choices, "%s%s", choices->len > 0 ? ", " : "", (*set)->name);
  return rw_fail_null (error, RW_ERROR_INVALID,
                       RW_CPU_KERNELS_VARIABLE " is '%s', which is not a set that this processor "
                                               "can run (%s)",
                       wanted, choices->str);
}

/* The IDL's layouts and the kernels' formats are the same numbers. */
#define SAME_NUMBER(name) G_STATIC_ASSERT ((int) RW_ROW_LAYOUT_##name == (int) RW_ROW_##name)
SAME_NUMBER (FP32);
SAME_NUMBER (FP16);
SAME_NUMBER (BF16);
SAME_NUMBER (INT8);
SAME_NUMBER (INT4);
SAME_NUMBER (INT2);
SAME_NUMBER (INT8_FUSED);
SAME_NUMBER (INT64);

gboolean
rw_row_format_from_layout (RwRowLayout layout, RwRowFormat *format, GError **error)
{
  if ((guint) layout >= RW_N_ROW_FORMATS)
    return rw_fail (error, RW_ERROR_UNSUPPORTED,
                    "the row layout %d is unknown, or is not for tables", (int) layout);
  *format = (RwRowFormat) layout;
  return TRUE;
}

const char *
rw_row_format_get_name (RwRowFormat format)
{
  static const char *const names[]
      = { "fp32", "fp16", "bf16", "int8", "int4", "int2", "int8_fused", "int64" };
  return names[format];
}

const char *
rw_row_format_get_dtype_name (RwRowFormat format)
{
  static const char *const float_names[] = { "float32", "float16", "bfloat16" };
  if (format == RW_ROW_INT64)
    return "int64";
  return rw_row_format_is_quantised (format) ? "uint8" : float_names[format];
}
