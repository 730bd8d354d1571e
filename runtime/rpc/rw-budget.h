/* The memory that all of a server's requests share. Any threads may use a budget, and one at a time
 * a charge. */
#pragma once

#include "runtime/wire/rw-fail.h"

#include <stdatomic.h>
#include <stdbool.h>

/* A charge past this size must leave an eighth of the budget free, so that a few large requests
 * cannot shut out all the small ones. */
#define RW_SMALL_CHARGE ((gsize) 256 << 10)

typedef struct
{
  gsize limit;
  gboolean is_capped; /* the process has a limit at which allocations fail */
  atomic_size_t used;
  atomic_bool has_refused; /* until its owner has seen that */
} RwBudget;

/* What one connection holds. */
typedef struct
{
  RwBudget *budget;
  gsize size;
} RwCharge;

/* Whether the process could take @size more bytes, and still have some for its small needs. */
gboolean rw_budget_has_headroom (const RwBudget *self, gsize size);

/* It is RW_ERROR_BUSY if others hold too much, and RW_ERROR_LIMIT if @size would never fit. */
gboolean rw_charge_try_set (RwCharge *self, gsize size, GError **error);

/* For memory that has been freed, or that cannot be refused. */
void rw_charge_set (RwCharge *self, gsize size);
