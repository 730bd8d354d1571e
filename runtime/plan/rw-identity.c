/* A plan's identity: all that a client relies on, and nothing that training changes. A table's
 * number of rows and the type that stores it are left out, since no column depends on them. */
#include "runtime/plan/rw-plan-private.h"

#define IDENTITY_DIGITS 32

static void
add_number (GChecksum *hash, guint64 number)
{
  g_checksum_update (hash, (const guchar *) &number, sizeof number);
}

static void
add_name (GChecksum *hash, const char *name)
{
  g_checksum_update (hash, (const guchar *) name, (gssize) strlen (name) + 1);
}

/* Lookups count in their order, which is that of a remote part's blocks. */
static void
add_lookup (GChecksum *hash, const RwPlan *plan, const RwPlanLookup *lookup)
{
  const RwPlanInput *input = &plan->inputs[lookup->input];
  add_name (hash, plan->features[lookup->feature].name);
  add_name (hash, lookup->table->name);
  add_number (hash, lookup->table->rows.dim);
  add_number (hash, lookup->mean);
  add_number (hash, lookup->max);
  add_number (hash, lookup->weighted);
  add_number (hash, input->id_map != NULL);
  add_number (hash, input->is_sequence);
}

static void
add_output (GChecksum *hash, const RwPlanOutput *output)
{
  add_name (hash, output->name);
  add_number (hash, output->format);
  add_number (hash, output->keys->len);
  for (guint i = 0; i < output->keys->len; i++)
    {
      add_name (hash, output->keys->pdata[i]);
      add_number (hash, g_array_index (output->lookups, gsize, i));
    }
}

char *
rw_plan_identify (const RwPlan *self)
{
  g_autoptr (GChecksum) hash = g_checksum_new (G_CHECKSUM_SHA256);
  add_number (hash, self->n_lookups);
  for (gsize i = 0; i < self->n_lookups; i++)
    add_lookup (hash, self, &self->lookups[i]);
  for (gsize i = 0; i < self->n_outputs; i++)
    add_output (hash, &self->outputs[i]);
  return g_strndup (g_checksum_get_string (hash), IDENTITY_DIGITS);
}
