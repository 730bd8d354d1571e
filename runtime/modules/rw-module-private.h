#pragma once

#include "runtime/tables/rw-id-map.h"

#include <recwire/rw-serializer.h>

typedef struct
{
  char *name;
  char *alias; /* nullable: stands for @name in the state_dict of TorchRec's quantised module */
  const RwDescriptor *config_type;
  RwModule *child; /* NULL until a model fills it */
} RwSlot;

struct _RwModule
{
  gatomicrefcount references;
  const RwSerializerInterface *serializer;
  RwArena *arena;
  gconstpointer config;
  RwDevice device;
  char *warning;

  GPtrArray *weights;
  GHashTable *weights_by_name; /* as declared, whatever path they are given later */
  RwIdMap *id_map;             /* nullable; in the arena */
  GPtrArray *slots;
  GHashTable *slots_by_name;
};

/* A module of its own for a model to wire up: on `meta`, with its weights named under @path. */
RwModule *rw_module_copy (const RwModule *self, const char *path, GError **error);

/* Moves a module that is on `meta` to @device. A weight that @donor holds is shared, and any other
 * is initialised. @donor is nullable, and has the same config. */
gboolean rw_module_place (RwModule *self, const RwDevice *device, const RwModule *donor,
                          GError **error);

/* Returns: (nullable): the config's `device` field, if it has one that is set and not empty. */
const char *rw_module_get_recorded_device (const RwModule *self);

/* Returns: (nullable): a new vector of an id map, for the caller to describe. */
RwWeight *rw_module_add_ids (RwModule *self, const char *name, gint64 length, GError **error);

void rw_module_set_slot_alias (RwModule *self, const char *name, const char *alias);

/* Whether @name is the serializer's typename, or the class's name alone, as TorchRec 0.8 to 1.2
 * wrote it. */
gboolean rw_serializer_has_type_name (const RwSerializerInterface *self, const char *name);
