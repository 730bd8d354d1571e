/* What the targets of the lookup service share. */
#pragma once

#include "runtime/serve/rw-session.h"
#include "tests/fuzz/models.h"

/* The limit on a frame, and on a response. */
#define FUZZ_MAX_FRAME_BYTES (1 << 16)

#define FUZZ_N_HOSTS 2
#define FUZZ_COMPUTE_PART "compute"

/* One has a whole model, and the other its remote part. Its compute part is left in a file. */
void fuzz_start_hosts (RwHost *hosts[FUZZ_N_HOSTS]);

/* Returns: (nullable): what a new session answers to @frame. */
GBytes *fuzz_answer (RwHost *host, RwBinary frame, GError **error);
