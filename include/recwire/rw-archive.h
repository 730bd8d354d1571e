/* Model files, and weights in and out. Every function is safe on any thread.
 *
 * A file is written aside, synced and renamed, so a failure or a crash leaves the old one whole,
 * and a process that has the old one open keeps its weights. Errors name the file. */
#pragma once

#include "rw-kjt.h"
#include "rw-model.h"
#include "rw-weight-source.h"

G_BEGIN_DECLS

/* Told of progress in bytes. Returning FALSE stops the work with RW_ERROR_CANCELLED. */
typedef gboolean (*RwProgressFunc) (guint64 done, guint64 total, gpointer user_data);

/* How quantised rows lie in a uint8 tensor. */
typedef enum
{
  RW_PACKING_AUTO = 0,          /* table-batched, unless read as split or stored as fused */
  RW_PACKING_TABLE_BATCHED = 1, /* fp16 scale and bias, codes, padding: TorchRec's state_dict */
  RW_PACKING_SPLIT = 2,         /* codes, beside NAME_qscale and NAME_qbias */
  RW_PACKING_FUSED = 3,         /* codes, then scale and bias: fp32 for int8, else fp16 */
} RwPacking;

/* What an export did to one table. Errors are absolute, against the values that came in. It lasts
 * for the call of `report`. */
typedef struct
{
  const char *name;
  guint64 n_rows;
  gsize dim;
  RwRowLayout layout;
  guint64 n_bytes;
  double largest_error, mean_error;
} RwTableReport;

/* The most that a sample's ids, weights and outputs may take, since opening a file reads them. */
#define RW_MAX_SAMPLE_BYTES (16 << 20)

/* A batch, and what the original model gave for it. */
typedef struct
{
  gsize size; /* ignored */
  const RwKeyedJaggedTensor *batch;
  const DLTensor *outputs; /* as rw_context_forward() takes them, but of any float type */
  gsize n_outputs;
} RwSample;

/* How a replay came out. */
typedef struct
{
  gsize size; /* ignored */
  gsize batch_size;
  double largest_error; /* absolute, over all outputs */
  double largest_share; /* of its tolerance that any value's error takes: at most 1 */
} RwReplayReport;

/* A member left at zero takes its default. */
typedef struct
{
  gsize size; /* ignored */

  /* At most one of these three; with none, the model's own weights are written. */
  RwWeightSource *source;
  const guint64 *init_seed; /* initial values: a seed gives the same ones everywhere */
  gboolean no_weights;      /* a file that opens only on `meta` */

  RwPacking packing;                 /* of the source's uint8 tensors */
  const RwRowLayout *layout;         /* of every table; default: see docs/exporting.md */
  const RwDevice *device;            /* to record; default: the recorded one, but never `meta` */
  const RwBounds *bounds;            /* default: the model's */
  const RwStringStringMap *metadata; /* default: the model's */

  RwProgressFunc progress;
  void (*report) (const RwTableReport *table, gpointer user_data);
  gpointer user_data;

  const RwSample *sample; /* to store; default: the model's, if its own weights are written */

  /* If set, the new file's sample is replayed on the CPU, and reported here, before the file
   * replaces another. The export fails as rw_model_replay_sample() does. */
  RwReplayReport *replay;

  const char *weights_prefix; /* as for rw_model_find_weights() */
  const char *const *exclude; /* the paths of modules in the source to leave out, and then NULL */

  /* Pads each table's rows of under 64 bytes to a power of two, so that none spans two cache lines.
   */
  gboolean pad_rows;
} RwExportOptions;

/**
 * rw_model_find_weights:
 * @prefix: (nullable): what the keys have before the model's names; %NULL finds it, if only one
 * fits
 *
 * Matches weights with keys as an export does. On both sides it disregards the steps that wrappers
 * such as DistributedDataParallel and torch.compile add to a path.
 *
 * Returns: (transfer full) (nullable): the key in @source of each weight, in the model's order
 */
RW_AVAILABLE_IN_1_0
char **rw_model_find_weights (const RwModel *self, RwWeightSource *source, const char *prefix,
                              GError **error);

/* Writes a model file, a few megabytes of rows at a time. @options is nullable. */
RW_AVAILABLE_IN_1_0
gboolean rw_model_export (const RwModel *self, const char *path, const RwExportOptions *options,
                          GError **error);

/**
 * rw_model_complete_config:
 * @prefix: (nullable): as for rw_model_find_weights()
 *
 * The config that an export from @source stores. It is the model's own, with the `output_segments`
 * that @source records for each id map that has none. Fails if the two disagree.
 *
 * Returns: (transfer full) (nullable): the config, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_1
RwModelConfig *rw_model_complete_config (const RwModel *self, RwWeightSource *source,
                                         const char *prefix, GError **error);

/* Some rows of one weight. A vector is one row. */
typedef struct
{
  const guint64 *rows;
  gsize n_rows;
  float *values; /* room for those rows, with no padding */
  gint64 *ids;   /* nullable: for a vector of an id map, room for the whole of it instead */
} RwRowSelection;

/* Reads rows as they would come into an export with @options, widened to float, so that a sample's
 * outputs can be computed first. @selections has one for each weight, in the model's order. */
RW_AVAILABLE_IN_1_0
gboolean rw_model_preview_rows (const RwModel *self, const RwExportOptions *options,
                                const RwRowSelection *selections, GError **error);

/**
 * rw_model_open:
 * @device: (nullable): %NULL for the recorded one
 *
 * Checks everything but the tables, which it maps. On `meta` it reads only the manifest. The file
 * may be replaced or removed while the model lives, but not changed in place.
 *
 * A damaged file is %RW_ERROR_CORRUPT, one that does not start as a model file does
 * %RW_ERROR_MALFORMED, a newer format %RW_ERROR_UNSUPPORTED, and a device that cannot be used
 * %RW_ERROR_DEVICE.
 *
 * Returns: (transfer full) (nullable): the model, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
RwModel *rw_model_open (const char *path, const RwDevice *device, GError **error);

/* How a file's tables come into memory, for a model on the CPU. */
typedef enum
{
  RW_LOAD_AUTO = 0,       /* map, or on demand if the tables do not fit in memory */
  RW_LOAD_PREFAULT = 1,   /* mapped, and all read now, so that no lookup waits for the disk */
  RW_LOAD_HUGE_PAGES = 2, /* copied into the process's own memory, on transparent huge pages */
  RW_LOAD_MAP = 3,        /* at once; a page is read at its first use, and processes share it */
  RW_LOAD_ON_DEMAND = 4,  /* mapped, and only the blocks that a batch needs are read, together */
} RwLoad;

/* A member left at zero takes its default. */
typedef struct
{
  gsize size;             /* ignored */
  const RwDevice *device; /* default: the recorded one */
  RwLoad load;            /* default: auto */

  /* For rw_model_apply_delta(). The tables are then checked at once, and copied as by
   * %RW_LOAD_HUGE_PAGES. They must be on the CPU, and fit in memory. */
  gboolean takes_deltas;

  /* The most bytes of a GPU's memory for the tables. The rest go to pinned host memory, so 1 puts
   * them all there. Default: all that they need if the GPU is large enough, else 90% of it. */
  guint64 gpu_memory;
} RwOpenOptions;

/* As rw_model_open(). @options is nullable. */
RW_AVAILABLE_IN_1_0
RwModel *rw_model_open_with_options (const char *path, const RwOpenOptions *options,
                                     GError **error);

/* Returns: how the tables were loaded, which shows what %RW_LOAD_AUTO chose. It is still that for a
 * model that came from no file, or whose tables are on a server. */
RW_AVAILABLE_IN_1_0
RwLoad rw_model_get_load (const RwModel *self);

/**
 * rw_recover_from_bus_error:
 * @address: the `si_addr` of a SIGBUS
 *
 * For a signal handler of your own, since the library installs none. Linux raises SIGBUS in a
 * lookup whose mapped file is cut short, as `cp` does where no lease holds it back. If @address is
 * in tables that are loaded on demand, this makes that lookup and all later ones fail instead.
 *
 * Returns: whether it was, and so the handler may return
 */
RW_AVAILABLE_IN_1_0
gboolean rw_recover_from_bus_error (gconstpointer address);

/* Returns: whether @path is a regular file that starts as a model file does. */
RW_AVAILABLE_IN_1_0
gboolean rw_is_model_file (const char *path);

/* Checks every byte of a model file, and fails as rw_model_open() does if one has changed.
 * @progress is nullable. */
RW_AVAILABLE_IN_1_0
gboolean rw_verify_model_file (const char *path, RwProgressFunc progress, gpointer user_data,
                               GError **error);

/**
 * rw_split_model_file:
 * @progress: (nullable)
 *
 * Writes a whole model as two files that keep its model id. The compute part has no tables, and
 * runs through rw_model_open_remote(). The remote part has every weight and the sample, and its
 * outputs are pooled blocks: see docs/serving.md. Weights are checked as they are copied, and
 * neither file appears until both are written.
 */
RW_AVAILABLE_IN_1_0
gboolean rw_split_model_file (const char *path, const char *compute_path, const char *remote_path,
                              RwProgressFunc progress, gpointer user_data, GError **error);

/* Returns: whether the model came from a file that holds a sample. It works on `meta`. */
RW_AVAILABLE_IN_1_0
gboolean rw_model_has_sample (const RwModel *self);

/**
 * rw_model_replay_sample:
 * @self: a model that has a sample, on the device to try
 *
 * Runs the stored batch, whatever the stored bounds, and compares the outputs with the stored
 * ones. A value may be off by the sum, over its bag, of |weight| * (E + P * the row's largest
 * magnitude); MEAN divides that by the bag's length. E is the largest error that export made in
 * the table. P is (length + 8) / 2^21, plus 2^-9 for fp16 or 2^-6 for bf16, once for the original
 * table's type and once for the output's. Past that, it fails with %RW_ERROR_INVALID; with no
 * sample, %RW_ERROR_NOT_FOUND.
 */
RW_AVAILABLE_IN_1_0
gboolean rw_model_replay_sample (RwModel *self, RwReplayReport *report, GError **error);

/* A member left at zero takes its default. */
typedef struct
{
  gsize size;                /* ignored */
  const RwRowLayout *layout; /* of every table; default: as stored */
  RwPacking packing;
  RwProgressFunc progress;
  gpointer user_data;
} RwSaveWeightsOptions;

/* Writes the weights as safetensors, under TorchRec's state_dict keys. @options is nullable. */
RW_AVAILABLE_IN_1_0
gboolean rw_model_save_weights (const RwModel *self, const char *path,
                                const RwSaveWeightsOptions *options, GError **error);

/* Writes what rw_model_config_serialize() gives. */
RW_AVAILABLE_IN_1_0
gboolean rw_model_config_save (const RwModelConfig *self, const char *path, RwProtocol protocol,
                               GError **error);

G_END_DECLS
