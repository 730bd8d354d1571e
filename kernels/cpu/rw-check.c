/* Finds a job's bad ids and long bags, and applies its policy to them. */
#include "kernels/cpu/rw-walk.h"

/* Stores the first bad id, if there is one, in @bad_id. */
static size_t
count_bad_ids (const RwPoolJob *job, const RwRows *table, size_t first, size_t n_ids,
               int64_t *bad_id)
{
  size_t count = 0;

  for (size_t place = first; place < first + n_ids; place++)
    {
      uint64_t id = rw_index_at (job->ids, job->ids_are_64_bit, place);
      if (__builtin_expect (id >= table->n_rows, false) && count++ == 0)
        *bad_id = (int64_t) id;
    }
  return count;
}

static RwPoolFault
check_bag (const RwPoolJob *job, RwSpan bag, bool may_have_bad_ids, RwPoolReport *report)
{
  size_t length = rw_span_count_ids (bag);

  if (bag.lookup->position_weights != NULL && length > bag.lookup->n_positions)
    {
      report->value = (int64_t) length;
      if (!job->policy.truncate)
        return RW_POOL_FAULT_LONG_BAG;
      report->n_truncated_bags++;
      length = bag.lookup->n_positions;
    }
  if (!may_have_bad_ids)
    return RW_POOL_OK;

  size_t n_bad_ids
      = count_bad_ids (job, &bag.lookup->table, rw_span_first_place (bag), length, &report->value);
  if (n_bad_ids > 0 && job->policy.bad_ids == RW_POOL_BAD_ID_STOP)
    return RW_POOL_FAULT_BAD_ID;
  report->n_bad_ids += n_bad_ids;
  return RW_POOL_OK;
}

void
rw_report_span (const RwPoolJob *job, RwSpan span, bool may_have_bad_ids, RwPoolReport *report)
{
  if (!may_have_bad_ids && span.lookup->position_weights == NULL)
    return;

  for (size_t bag = span.begin; bag < span.end && report->fault == RW_POOL_OK; bag++)
    {
      report->fault
          = check_bag (job, (RwSpan){ span.lookup, bag, bag + 1 }, may_have_bad_ids, report);
      report->place = (RwPoolPlace){ (size_t) (span.lookup - job->lookups), bag };
    }
}

void
rw_set_check (const RwPoolJob *job, RwPoolReport *report)
{
  *report = (RwPoolReport){ .fault = RW_POOL_OK };
  for (size_t i = 0; i < job->n_lookups && report->fault == RW_POOL_OK; i++)
    {
      RwSpan span = { &job->lookups[i], 0, job->lookups[i].n_bags };
      int64_t bad_id;
      size_t n_bad_ids = count_bad_ids (job, &span.lookup->table, rw_span_first_place (span),
                                        rw_span_count_ids (span), &bad_id);
      rw_report_span (job, span, n_bad_ids > 0, report);
    }
}
