/* A server's log: a JSON object for each event, which goes to the program's callback. Any threads
 * may use it. */
#pragma once

#include <recwire/rw-rpc.h>

typedef struct _RwLog RwLog;

/* @func is nullable. */
RwLog *rw_log_new (RwLogFunc func, gpointer user_data);
void rw_log_free (RwLog *self);

/* Whether to write of @event, which clients can cause at any rate. The next line about it says how
 * many were left out. @event is a constant. */
gboolean rw_log_admit (RwLog *self, const char *event);

/* @fields are keys and values in turn, up to a NULL key. A NULL value is left out. */
void rw_log_write (RwLog *self, const char *level, const char *event, const char *const *fields);
