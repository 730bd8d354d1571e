/* Messages about places in IDL files, in the form that compilers and editors use. */
#pragma once

#include <glib.h>

typedef struct
{
  const char *path;
  const char *text; /* UTF-8 with LF line ends, NUL-terminated */
  gsize length;
  gboolean is_json;
  gboolean is_repaired; /* U+FFFD stands for bytes that were not UTF-8 */
} RwSource;

typedef struct
{
  const RwSource *source;
  gsize offset;
} RwLocation;

/* Messages go to stderr as they are found. Start from all zeros. */
typedef struct
{
  guint n_errors;
  guint n_warnings;
} RwDiagnostics;

/* Prints "file:line:column: error: ...", the line and a caret, unless @count is past the limit. */
void rw_diagnostics_report (guint count, const char *severity, RwLocation at, const char *format,
                            ...) G_GNUC_PRINTF (4, 5);
#define rw_diagnostics_error(self, ...) \
  rw_diagnostics_report (++(self)->n_errors, "error", __VA_ARGS__)
#define rw_diagnostics_warning(self, ...) \
  rw_diagnostics_report (++(self)->n_warnings, "warning", __VA_ARGS__)

/* Points at a second place that explains the last error. */
void rw_diagnostics_note (const RwDiagnostics *self, RwLocation at, const char *message);

/* Whether further errors are dropped, so that looking for them is wasted work. */
gboolean rw_diagnostics_is_full (const RwDiagnostics *self);

/* Reports an error and gives FALSE or NULL. */
#define rw_reject(diagnostics, ...) (rw_diagnostics_error (diagnostics, __VA_ARGS__), FALSE)
#define rw_reject_null(diagnostics, ...) (rw_diagnostics_error (diagnostics, __VA_ARGS__), NULL)

/* "file:line:column" */
char *rw_location_to_string (RwLocation at);
