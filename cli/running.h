/* The options of every command that opens a model to run it. */
#pragma once

#include "cli.h"

typedef struct
{
  char *device, *load, *threads, *bad_ids;
  gboolean truncate;
} RunningOptions;

/* clang-format off */
#define RUNNING_OPTIONS(given)                                                                 \
  TEXT_OPTION ("device", 0, &(given).device, "D", \
               "Where to run: cpu, cuda or cuda:N; default: the recorded device"), \
  TEXT_OPTION ("load", 0, &(given).load, "HOW",                                                \
               "How tables come into memory: map (default), prefault or huge-pages"),          \
  TEXT_OPTION ("threads", 0, &(given).threads, "N", "How many threads to use; default: 1"),    \
  TEXT_OPTION ("bad-ids", 0, &(given).bad_ids, "POLICY",                                       \
               "For an id outside its table: error (default), skip or row0"),                  \
  FLAG_OPTION ("truncate", &(given).truncate, "Cut a bag that is longer than its position weights")
/* clang-format on */

/* What they say. It points into itself, so it cannot be copied. */
typedef struct
{
  RwOpenOptions open;
  RwContextOptions context;
  RwDevice device;
} Running;

/* What a build without librecwire-thrift says of @feature. It gives FALSE. */
#define fail_without_thrift(error, feature)                                                 \
  (g_set_error (                                                                            \
       error, RW_ERROR, RW_ERROR_UNSUPPORTED,                                               \
       "%s needs Apache Thrift's c_glib, which this recwire was built without; install it " \
       "(apt-get install libthrift-c-glib-dev) and build or `pip install` again",           \
       feature),                                                                            \
   FALSE)

gboolean parse_running (const RunningOptions *given, Running *running, GError **error);

/* Says so if @model is not on the device that was recorded. */
void print_device_warning (const RwModel *model);
