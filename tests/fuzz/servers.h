/* What the targets of the lookup service share. */
#pragma once

#include "runtime/serve/rw-processor.h"
#include "tests/fuzz/models.h"

/* The limit on a frame, and on a response. */
#define FUZZ_MAX_FRAME_BYTES (1 << 16)

#define FUZZ_N_SERVERS 2
#define FUZZ_COMPUTE_PART "compute"

/* One has a whole model, and the other its remote part. Its compute part is left in a file. */
void fuzz_start_servers (RwServerState *servers[FUZZ_N_SERVERS]);

/* Returns: (nullable): what a new processor answers to @frame. */
GBytes *fuzz_answer (RwServerState *server, RwBinary frame, GError **error);
