#include "runtime/rpc/rw-budget.h"

/* GLib ends the process when a small allocation fails, so clients must not take the last bytes.
 * The first few may, or a server whose heap is in pieces would never serve again. */
#define HEADROOM ((gsize) 4 << 20)

gboolean
rw_budget_has_headroom (const RwBudget *self, gsize size)
{
  g_autofree gpointer trial = self->is_capped ? g_try_malloc (size + HEADROOM) : NULL;
  return !self->is_capped || trial != NULL;
}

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
  gboolean has_headroom = used + more <= RW_SMALL_CHARGE || rw_budget_has_headroom (budget, more);
  while (has_headroom && used <= limit - more)
    if (atomic_compare_exchange_weak (&budget->used, &used, used + more))
      {
        self->size = size;
        return TRUE;
      }
  budget->has_refused = true;
  if (!has_headroom)
    return rw_fail (error, RW_ERROR_BUSY, "the server has no memory free; retry");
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
