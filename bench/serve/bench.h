/* The parts of the serving benchmark. Any failure ends it. */
#pragma once

#include <gio/gio.h>
#include <recwire/recwire.h>
#include <sched.h>

#define N_TABLES 26
#define DIM 64

/* Exits with the message of @error, or of errno if there is none. */
G_GNUC_NORETURN void give_up (GError *const *error);
#define require(condition, error) ((condition) ? (void) 0 : give_up (error))

void export_model (const char *path, gint64 n_rows);

/* It ends when this thread does. Returns: the address that it has taken. */
char *start_server_with (const char *recwire, const char *path, const char *address,
                         const char *deltas, GSubprocess **server);
#define start_server(recwire, path, address, server) \
  start_server_with (recwire, path, address, NULL, server)

/* @pid may be "self". The second gives that server one processor of @all, and us another. */
void pin_threads (const char *pid, const cpu_set_t *processors);
void share_processors (const char *server_pid, const cpu_set_t *all);

/* One model: open in this process, and served by two others, whole and as a remote part. */
typedef enum
{
  SERVED_WHOLE,
  SERVED_SPLIT,
  N_SERVERS,
} Served;

typedef struct
{
  RwModel *local;
  RwModel *remote[N_SERVERS];
  GSubprocess *servers[N_SERVERS];
  char *addresses[N_SERVERS];
  RwModel *served[N_SERVERS]; /* what each server has, to measure its messages with */
} Stage;

/* The files are gone from @folder again when it returns. */
void stage_start (Stage *self, const char *recwire, const char *folder, gint64 n_rows);
void stage_stop (Stage *self);

/* @pid may be "self". @name is that of a line of its status, with its colon. */
double read_status (const char *pid, const char *name);
double read_anonymous_megabytes (const char *pid);

/* Batches that rotate, so that no call finds the last one's rows in a cache. */
typedef struct
{
  gsize batch_size, bag_length;
  GPtrArray *batches;
  gint32 *lengths;
  gint64 *ids;
  float *pooled;
} Workload;

void workload_init (Workload *self, gsize batch_size, gsize bag_length, gint64 n_rows);
void workload_clear (Workload *self);

/* Runs the batch that is number @call in the rotation. */
void workload_run (Workload *self, RwContext *context, gsize call);

typedef struct
{
  gsize request, reply;
} FrameSizes;

/* Returns: (element-type GBytes): a lookup for each batch, as it goes on a socket. */
GPtrArray *workload_encode_frames (const Workload *self, RwModel *served);

/* The bytes that a call puts on a socket each way, when @served answers it. */
FrameSizes workload_measure_frames (const Workload *self, RwModel *served);

/* Prints what many connections and too much load do. Returns: whether the targets are met. */
gboolean measure_crowds (const Stage *stage, gint64 n_rows, double seconds);

/* Prints what the loss of servers does to a fleet. Returns: whether the target is met. */
gboolean measure_fleet (const char *recwire, const char *folder, gint64 n_rows, double seconds);

/* Prints what deltas do to a server under load. Returns: whether the targets are met. */
gboolean measure_deltas (const char *recwire, const char *parent, gint64 n_rows);

/* Another process on loopback, which reads a request and writes a reply, and does nothing else. */
typedef struct
{
  FrameSizes sizes;
  int fd;
  GPid pid;
  guint8 *request, *reply;
} Echo;

void echo_start (Echo *self, FrameSizes sizes);
void echo_call (Echo *self);
void echo_stop (Echo *self);
