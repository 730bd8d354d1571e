/* What every fuzz target shares. Beyond what a target expects, no input may make the code under
 * test print, log, or take long. */
#pragma once

#include <recwire/wire.h>

/* Each target defines these two. */
void fuzz_set_up (void);
void fuzz_one (GBytes *input);

/* Ends the program, so that libFuzzer keeps the input. */
G_GNUC_NORETURN void fuzz_fail (const char *format, ...) G_GNUC_PRINTF (1, 2);

#define EXPECT(condition) \
  ((condition) ? (void) 0 : fuzz_fail ("%s: expected %s", G_STRLOC, #condition))

#define EXPECT_OK(result, error) \
  ((result) && (error) == NULL   \
       ? (void) 0                \
       : fuzz_fail ("%s: %s", G_STRLOC, (error) ? (error)->message : "no error is set"))

/* Whether a call succeeded. If it did not, and only then, it must have set @error. */
#define SUCCEEDS(result, error) \
  ((result) ? (EXPECT ((error) == NULL), TRUE) : (fuzz_take_error (&(error), G_STRLOC), FALSE))

#define MAY_FAIL(result, error) ((void) SUCCEEDS (result, error))

/* Expects one printable line in our domain, and clears it. */
void fuzz_take_error (GError **error, const char *place);

/* What has gone to stdout and stderr since the last call. */
char *fuzz_take_printed (void);

/* Writes a file in the current folder, which is a scratch one. Returns @name. */
const char *fuzz_write_file (const char *name, GBytes *contents);

GBytes *fuzz_read_file (const char *path);
