/* Modules: a generated config, and the weights that it calls for. */
#pragma once

#include "rw-device.h"
#include "rw-plan.h"

G_BEGIN_DECLS

/* Immutable once made, so any number of threads may share one. */
typedef struct _RwModule RwModule;

/* Constant, and called from any thread: see rw-serializer.h. */
typedef struct _RwSerializerInterface RwSerializerInterface;

/**
 * rw_module_new:
 * @serializer: either serializer of the module's kind, such as &rw_ebc_json_serializer. It is not
 *   copied, and must outlive the module and every model that is made from that.
 * @config: that kind's generated struct; copied
 * @device: (nullable): %NULL for the one in the config's `device` field, or else the CPU
 *
 * Checks @config and, unless the device is `meta`, gives the weights their initial values.
 *
 * Returns: (transfer full) (nullable): the module, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
RwModule *rw_module_new (const RwSerializerInterface *serializer, gconstpointer config,
                         const RwDevice *device, GError **error);

RW_AVAILABLE_IN_1_0
RwModule *rw_module_ref (RwModule *self);

RW_AVAILABLE_IN_1_0
void rw_module_unref (RwModule *self);

/* Returns: its kind's whole typename, such as "recwire.PooledEmbeddingArch". */
RW_AVAILABLE_IN_1_0
const char *rw_module_get_type_name (const RwModule *self);

/* Returns: (nullable): the generated struct, or %NULL if @type does not describe it. Its `device`
 *   field stays as it was recorded, wherever the module is. */
RW_AVAILABLE_IN_1_0
gconstpointer rw_module_get_config (const RwModule *self, const RwDescriptor *type);

/* Returns: where its weights are, which need not be the recorded device. */
RW_AVAILABLE_IN_1_0
const RwDevice *rw_module_get_device (const RwModule *self);

/* Returns: (nullable): a line for the user, if the device is of another type than was recorded. */
RW_AVAILABLE_IN_1_0
const char *rw_module_get_warning (const RwModule *self);

/* Its weights, in the order in which it declared them. */
RW_AVAILABLE_IN_1_0
gsize rw_module_get_n_weights (const RwModule *self);
RW_AVAILABLE_IN_1_0
const RwWeight *rw_module_get_weight (const RwModule *self, gsize index);

/* Returns: (nullable): the weight that the module declared as @name. */
RW_AVAILABLE_IN_1_0
const RwWeight *rw_module_find_weight (const RwModule *self, const char *name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwModule, rw_module_unref)

/* The rest is for the authors of modules. Only `declare` may call rw_module_add_*(), which copy the
 * names that they are given, and fail with %RW_ERROR_INVALID if one is taken. */

/* The part of a module that is written by hand; its fields and serializers are generated. Its
 * functions run on whichever threads make modules and models, perhaps on several at once. */
typedef struct
{
  gsize size; /* ignored */

  /* Checks the config, and names the module's weights and slots with rw_module_add_*(). */
  gboolean (*declare) (RwModule *module, GError **error);

  /* Adds the module's lookups and outputs. NULL for a module that only holds weights. A child is
   * not lowered: its parent speaks for it. */
  gboolean (*lower) (const RwModule *module, RwPlanBuilder *builder, GError **error);

  /* Whether it rearranges other modules' outputs, and so is lowered after them. */
  gboolean reads_outputs;

  /* For a processor, which has no `lower`: changes each lookup of a module whose input it is. */
  gboolean (*process) (const RwModule *module, RwLookup *lookup, GError **error);
} RwModuleClass;

typedef struct
{
  gsize size;       /* ignored */
  const char *name; /* its state_dict key, after the module's path */
  gint64 n_rows, dim;
  RwRowLayout layout;        /* unless an export chooses another */
  double init_min, init_max; /* initial values are uniform between these */
} RwTableSpec;

/* Adds an embedding table, which a model file maps. */
RW_AVAILABLE_IN_1_0
gboolean rw_module_add_table (RwModule *self, const RwTableSpec *spec, GError **error);

/* Adds a small fp32 vector, which a model file preloads. */
RW_AVAILABLE_IN_1_0
gboolean rw_module_add_vector (RwModule *self, const char *name, gint64 length, double init_value,
                               GError **error);

/* Asks for a child, with a config of @config_type, at @name below the module's path. The descriptor
 * is not copied; %NULL takes a child of any kind. */
RW_AVAILABLE_IN_1_0
gboolean rw_module_add_slot (RwModule *self, const char *name, const RwDescriptor *config_type,
                             GError **error);

/* Returns: (nullable): the child in a slot. A model fills every slot before it lowers. */
RW_AVAILABLE_IN_1_0
const RwModule *rw_module_get_child (const RwModule *self, const char *name);

G_END_DECLS
