/* What the targets that meet models share. */
#pragma once

#include "tests/fuzz/fuzz.h"

#include <recwire/recwire.h>

#define FIXTURES SOURCE_DIR "/tests/fixtures"

/* The most that a target lets an input's weights take. */
#define FUZZ_MAX_WEIGHT_BYTES (1 << 18)

/* Returns: a model on `meta`, from the config at @path. */
RwModel *fuzz_read_config (const char *path);

/* Exports tests/fixtures/models/@name to a scratch file of its last step, which it returns. */
const char *fuzz_export_fixture (const char *name);
RwModel *fuzz_open_fixture (const char *name);

/* Any model can be described, and the description printed. */
const RwModelDescription *fuzz_describe (const RwModel *model, RwArena *arena);

/* Any model that has weights can read the first and the last row of each feature's table. */
void fuzz_run (RwModel *model, gboolean is_intact); /* if not, a checksum may fail */

/* Appends bytes, as far as @size, that are small and finite numbers in every row layout. */
void fuzz_append_weights (GByteArray *file, gsize size);
