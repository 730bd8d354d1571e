/* The Python side of an export or a verification, which runs without the GIL between callbacks.
 * A callback's exception stops the work, and is the one that the caller sees. */
#pragma once

#include "native.h"

typedef struct
{
  RwWeightSource source; /* reads @weights */
  PyObject *weights;     /* a WeightSource: see _native.pyi */
  PyObject *progress;    /* a callable, or None */
  PyObject *tables;      /* a list, which gains a tuple for each table that is written */
  PyThreadState *thread;
} Callbacks;

void callbacks_init_source (Callbacks *self, PyObject *weights, const char *label);

/* These take a Callbacks. The first also lets signal handlers run, and so Ctrl-C cancel. */
gboolean callbacks_progress (guint64 done, guint64 total, gpointer callbacks);
void callbacks_report (const RwTableReport *table, gpointer callbacks);
