/* Makes the libraries' own calls fail: each allocation that may, and each call on a file. The
 * linker sends them here, so GLib's and a sanitizer's calls are left alone. */
#pragma once

#include <glib.h>

typedef enum
{
  FAULT_ONCE,    /* that call fails */
  FAULT_LASTING, /* it and all later ones do */
  FAULT_SHORT,   /* no call fails, but reads and writes are interrupted, and move a few bytes */
} FaultKind;

typedef struct
{
  const char *function; /* the first that failed; NULL if there were too few calls */
  int cause;            /* its errno */
  guint n_renames;      /* that succeeded */
} Fault;

/* Lets @n_good_calls pass. */
void faults_start (FaultKind kind, guint n_good_calls);
Fault faults_stop (void);
