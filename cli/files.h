/* The files that commands name. Errors name them too. */
#pragma once

#include "cli.h"

/* Reads a config or a batch, which may be a pipe, or "-" for standard input. */
GBytes *read_small_file (const char *path, GError **error);

/* By its name too, so that a missing or damaged model file is not taken for a bad config. */
gboolean is_model_path (const char *path);

/* Reads a config, or that of a model file. */
RwModelConfig *read_config (const char *path, GError **error);

/* Returns: (nullable): a plan that @arena owns, not yet checked against any model. */
RwShardPlan *read_shard_plan (const char *path, RwArena *arena, GError **error);

/* Opens a model file, or makes the model of a config, on `meta`. */
RwModel *load_on_meta (const char *path, GError **error);

/* Checks that @option was given, and would not destroy one of the NULL-terminated @inputs. */
gboolean check_output (const char *option, const char *path, const char *const *inputs,
                       GError **error);
