/* A thin layer over CUnit: checks that print their values, seeded randomness, and main(). */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct
{
  const char *name;
  void (*run) (void);
} RwTestCase;

#define RW_TEST(function) ((RwTestCase){ #function, function })

/* Defines main(), which runs the listed RW_TEST cases, or only those named as arguments. */
#define RW_TEST_MAIN(...)                                         \
  int main (int argc, char **argv)                                \
  {                                                               \
    const RwTestCase cases[] = { __VA_ARGS__ };                   \
    return rw_test_run (argc, argv, cases, G_N_ELEMENTS (cases)); \
  }

/* A failed CHECK lets the test go on; a failed REQUIRE ends it. */
#define CHECK(condition) rw_test_check (!!(condition), __FILE__, __LINE__, "%s", #condition)
#define CHECK_MSG(condition, ...) rw_test_check (!!(condition), __FILE__, __LINE__, __VA_ARGS__)
#define REQUIRE(condition) ((condition) ? (void) 0 : rw_test_stop (__FILE__, __LINE__, #condition))

#define CHECK_INT(actual, expected) \
  rw_test_check_int ((gint64) (actual), (gint64) (expected), __FILE__, __LINE__, #actual)
#define CHECK_STR(actual, expected) \
  rw_test_check_str (actual, expected, __FILE__, __LINE__, #actual)
#define CHECK_NEAR(actual, expected, tolerance) \
  rw_test_check_near (actual, expected, tolerance, __FILE__, __LINE__, #actual)

/* Requires that a call succeeded; otherwise prints the GError that it left in @error. */
#define REQUIRE_OK(result, error) \
  ((result) ? (void) 0 : rw_test_stop (__FILE__, __LINE__, (error) ? (error)->message : #result))

/* Checks that @error has @code and that its message holds each listed phrase, then clears it. */
#define CHECK_ERROR(error, code, ...) \
  rw_test_check_error (&(error), code, (const char *[]){ __VA_ARGS__, NULL }, __FILE__, __LINE__)

/* The running test's generator. Its seed comes from the test's name and $RECWIRE_TEST_SEED. */
GRand *rw_test_rand (void);

/* A path in a scratch folder, which is removed with its files when the running test ends. */
const char *rw_test_scratch_path (const char *name);

GBytes *rw_test_read_file (const char *path);

/* The same, by a path from the root of the source tree. */
GBytes *rw_test_read_source_file (const char *path);

/* @text is JSON in which ' stands for ". */
GBytes *json_bytes (const char *text);

int rw_test_run (int argc, char **argv, const RwTestCase *cases, gsize n_cases);
gboolean rw_test_check (gboolean passed, const char *file, int line, const char *format, ...)
    G_GNUC_PRINTF (4, 5);
G_GNUC_NORETURN void rw_test_stop (const char *file, int line, const char *reason);
gboolean rw_test_check_int (gint64 actual, gint64 expected, const char *file, int line,
                            const char *expression);
gboolean rw_test_check_str (const char *actual, const char *expected, const char *file, int line,
                            const char *expression);
gboolean rw_test_check_near (double actual, double expected, double tolerance, const char *file,
                             int line, const char *expression);
void rw_test_check_error (GError **error, int code, const char *const *phrases, const char *file,
                          int line);

G_END_DECLS
