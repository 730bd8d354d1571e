#include "runtime/rpc/rw-budget.h"

gboolean
rw_charge_try_set (RwCharge *self, gsize size, GError **error)
{
  RwBudget *budget = self->budget;
  if (size <= self->size)
    {
      rw_charge_set (self, size);
      return TRUE;
    }

  gsize limit = budget->limit - (size > RW_SMALL_CHARGE ? budget->limit / 8 : 0);
  if (size > limit)
    return rw_fail (error, RW_ERROR_LIMIT,
                    "the request needs %zu bytes of memory, and the server allows one %zu", size,
                    limit);

  gsize more = size - self->size, used = budget->used;
  while (used <= limit - more)
    if (atomic_compare_exchange_weak (&budget->used, &used, used + more))
      {
        self->size = size;
        return TRUE;
      }
  budget->has_refused = true;
  return rw_fail (error, RW_ERROR_BUSY, "the server's %zu bytes for requests are in use; retry",
                  budget->limit);
}

void
rw_charge_set (RwCharge *self, gsize size)
{
  if (size != self->size)
    self->budget->used += size - self->size;
  self->size = size;
}
