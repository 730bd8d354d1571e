/* How a model reaches tables that a server holds. librecwire has no sockets, so librecwire-thrift
 * fills this in. */
#pragma once

#include "runtime/wire/rw-fail.h"

#include <recwire/rw-context.h>

/* Rows of pooled values, with no padding and perhaps not aligned. */
typedef struct
{
  gsize n_rows, n_columns;
  RwRowLayout layout;
  const guint8 *data;
} RwRemoteMatrix;

typedef struct
{
  const RwKjtParts *batch; /* its tensors are checked, compact and on the host */

  /* The caller says what shape it expects. The data last until the link's next call. */
  RwRemoteMatrix *matrices;
  gsize n_matrices;

  guint64 n_bad_ids, n_truncated_bags;
} RwRemoteCall;

/* One context's way to the server. */
typedef struct _RwRemoteLink RwRemoteLink;
struct _RwRemoteLink
{
  gboolean (*look_up) (RwRemoteLink *self, RwRemoteCall *call, GError **error);
  void (*free) (RwRemoteLink *self);
};

typedef struct _RwRemoteTables RwRemoteTables;
struct _RwRemoteTables
{
  /* A remote part gives a block for each lookup. A whole model gives the outputs themselves. */
  gboolean gives_blocks;

  RwRemoteLink *(*new_link) (const RwRemoteTables *self, const RwContextOptions *options);
  void (*free) (RwRemoteTables *self);
};

/* Takes @tables, and puts the model on the CPU. */
RW_PRIVATE_EXPORT
void rw_model_take_remote_tables (RwModel *self, RwRemoteTables *tables);
