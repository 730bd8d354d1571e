#include "tests/support/rw-test.h"

#include <CUnit/Basic.h>
#include <glib/gstdio.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static GRand *test_rand;
static char *scratch_folder;
static GPtrArray *scratch_paths;

gboolean
rw_test_check (gboolean passed, const char *file, int line, const char *format, ...)
{
  g_autofree char *message = NULL;
  if (!passed)
    {
      va_list arguments;
      va_start (arguments, format);
      message = g_strdup_vprintf (format, arguments);
      va_end (arguments);
    }
  return CU_assertImplementation (passed, line, passed ? "" : message, file, "", CU_FALSE);
}

void
rw_test_stop (const char *file, int line, const char *reason)
{
  /* A fatal assertion jumps back into CUnit's runner. */
  CU_assertImplementation (CU_FALSE, line, reason, file, "", CU_TRUE);
  abort ();
}

gboolean
rw_test_check_int (gint64 actual, gint64 expected, const char *file, int line,
                   const char *expression)
{
  return rw_test_check (actual == expected, file, line,
                        "%s is %" G_GINT64_FORMAT ", not %" G_GINT64_FORMAT, expression, actual,
                        expected);
}

gboolean
rw_test_check_str (const char *actual, const char *expected, const char *file, int line,
                   const char *expression)
{
  return rw_test_check (g_strcmp0 (actual, expected) == 0, file, line, "%s is «%s», not «%s»",
                        expression, actual ? actual : "NULL", expected ? expected : "NULL");
}

gboolean
rw_test_check_near (double actual, double expected, double tolerance, const char *file, int line,
                    const char *expression)
{
  return rw_test_check (fabs (actual - expected) <= tolerance, file, line,
                        "%s is %.9g, not within %g of %.9g", expression, actual, tolerance,
                        expected);
}

void
rw_test_check_error (GError **error, int code, const char *const *phrases, const char *file,
                     int line)
{
  if (*error == NULL)
    {
      rw_test_check (FALSE, file, line, "no error about «%s»", phrases[0]);
      return;
    }

  const char *message = (*error)->message;
  rw_test_check ((*error)->code == code, file, line, "«%s» has code %d, not %d", message,
                 (*error)->code, code);
  for (; *phrases != NULL; phrases++)
    rw_test_check (strstr (message, *phrases) != NULL, file, line, "«%s» lacks «%s»", message,
                   *phrases);
  g_clear_error (error);
}

GRand *
rw_test_rand (void)
{
  if (test_rand == NULL)
    {
      const char *seed = g_getenv ("RECWIRE_TEST_SEED");
      test_rand = g_rand_new_with_seed (g_str_hash (CU_get_current_test ()->pName)
                                        ^ (seed ? g_str_hash (seed) : 0));
    }
  return test_rand;
}

const char *
rw_test_scratch_path (const char *name)
{
  if (scratch_folder == NULL)
    {
      scratch_folder = g_dir_make_tmp ("recwire-test-XXXXXX", NULL);
      scratch_paths = g_ptr_array_new_with_free_func (g_free);
    }
  REQUIRE (scratch_folder != NULL);

  char *path = g_build_filename (scratch_folder, name, NULL);
  g_ptr_array_add (scratch_paths, path);
  return path;
}

GBytes *
rw_test_read_file (const char *path)
{
  GError *error = NULL;
  char *contents;
  gsize size;
  REQUIRE_OK (g_file_get_contents (path, &contents, &size, &error), error);
  return g_bytes_new_take (contents, size);
}

GBytes *
rw_test_read_source_file (const char *path)
{
  const char *root = g_getenv ("RECWIRE_SOURCE_DIR");
  g_autofree char *full_path = g_build_filename (root ? root : ".", path, NULL);
  return rw_test_read_file (full_path);
}

GBytes *
json_bytes (const char *text)
{
  /* With no NUL after it, so that a read past the end shows. */
  char *json = g_memdup2 (text, strlen (text));
  for (gsize i = 0; text[i] != '\0'; i++)
    if (text[i] == '\'')
      json[i] = '"';
  return g_bytes_new_take (json, strlen (text));
}

static void
tear_down_test (void)
{
  g_clear_pointer (&test_rand, g_rand_free);
  if (scratch_folder == NULL)
    return;

  for (guint i = 0; i < scratch_paths->len; i++)
    g_remove (scratch_paths->pdata[i]);
  CHECK_MSG (g_rmdir (scratch_folder) == 0, "stray files are left in %s", scratch_folder);
  g_clear_pointer (&scratch_paths, g_ptr_array_unref);
  g_clear_pointer (&scratch_folder, g_free);
}

int
rw_test_run (int argc, char **argv, const RwTestCase *cases, gsize n_cases)
{
  if (CU_initialize_registry () != CUE_SUCCESS)
    return EXIT_FAILURE;

  g_autofree char *name = g_path_get_basename (argv[0]);
  CU_pSuite suite = CU_add_suite_with_setup_and_teardown (name, NULL, NULL, NULL, tear_down_test);
  for (gsize i = 0; i < n_cases; i++)
    if (argc == 1 || g_strv_contains ((const char *const *) argv + 1, cases[i].name))
      CU_add_test (suite, cases[i].name, cases[i].run);

  CU_basic_set_mode (CU_BRM_VERBOSE);
  CU_basic_run_tests ();
  gsize n_wanted = argc == 1 ? n_cases : (gsize) argc - 1;
  gboolean passed = CU_get_number_of_tests_run () == n_wanted && CU_get_number_of_failures () == 0;
  if (CU_get_number_of_tests_run () != n_wanted)
    g_printerr ("%s lacks a test that was named\n", name);
  CU_cleanup_registry ();
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
