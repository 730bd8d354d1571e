/* Choosing a kernel set. */
#include "tests/kernels/rw-kernel-test.h"

#define VARIABLE "RECWIRE_CPU_KERNELS"

static void
the_list_ends_with_the_portable_set (void)
{
  const char *last = NULL;

  FOR_EACH_SET (set)
    last = set->name;
  CHECK_STR (last, "portable");
}

static const char *
list_expected_sets (void)
{
#ifdef __aarch64__
  return "neon portable ";
#else
  g_autofree char *info = NULL;
  REQUIRE (g_file_get_contents ("/proc/cpuinfo", &info, NULL, NULL));

  bool avx2 = strstr (info, " avx2") && strstr (info, " fma") && strstr (info, " f16c");
  bool avx512 = strstr (info, " avx512bw") && strstr (info, " avx512dq");
  return !avx2 ? "portable " : !avx512 ? "avx2 portable " : "avx512 avx2 portable ";
#endif
}

/* Otherwise a fault in detection would leave a set unused, and untested too. */
static void
the_list_agrees_with_the_operating_system (void)
{
  g_autoptr (GString) names = g_string_new (NULL);

  FOR_EACH_SET (set)
    g_string_append_printf (names, "%s ", set->name);
  CHECK_STR (names->str, list_expected_sets ());
}

static void
the_environment_picks_a_listed_set (void)
{
  FOR_EACH_SET (set)
    {
      g_setenv (VARIABLE, set->name, TRUE);
      CHECK (rw_cpu_kernels_get () == set);
    }

  g_setenv (VARIABLE, "abacus", TRUE);
  CHECK (rw_cpu_kernels_get () == rw_cpu_kernels_list ()[0]);
  g_unsetenv (VARIABLE);
  CHECK (rw_cpu_kernels_get () == rw_cpu_kernels_list ()[0]);
}

RW_TEST_MAIN (RW_TEST (the_list_ends_with_the_portable_set),
              RW_TEST (the_list_agrees_with_the_operating_system),
              RW_TEST (the_environment_picks_a_listed_set))
