/* What the commands of `recwire` share. Of the libraries, they use the public API alone. */
#pragma once

#include "runtime/program/rw-program.h"
#include "runtime/program/rw-terminal.h"

#include <recwire/recwire.h>

#define fail_in_file(error, path) (g_prefix_error (error, "%s: ", path), FALSE)

/* Points @items at zeroed memory from the caller's `arena`, or sets its `error`. */
#define ALLOCATE(items, count) \
  (((items) = rw_arena_alloc (arena, count, sizeof *(items), error)) != NULL)

extern const Command export_command, inspect_command, verify_command, run_command, convert_command,
    weights_command, devices_command, bench_command, plan_command, split_command, serve_command,
    delta_command, apply_command;
