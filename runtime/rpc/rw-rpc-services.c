/* The public server: a processor that hands each call to the service that it names. */
#include "runtime/rpc/rw-rpc-limits.h"
#include "runtime/rpc/rw-rpc-server.h"

typedef struct
{
  RwRpcService *items; /* each owns its name */
  gsize length;
  RwLimits limits;
} Services;

typedef struct
{
  const Services *services;
  RwArena *arena;
} Processor;

static void
free_services (gpointer services)
{
  Services *self = services;
  for (gsize i = 0; i < self->length; i++)
    g_free ((char *) self->items[i].name);
  g_free (self->items);
  g_free (self);
}

static gpointer
open_processor (gpointer services)
{
  Processor *self = g_new (Processor, 1);
  *self = (Processor){ services, rw_arena_new () };
  return self;
}

static void
close_processor (gpointer processor)
{
  Processor *self = processor;
  rw_arena_free (self->arena);
  g_free (self);
}

/* Takes the service's name off @method. An unknown one stays, and so is in the client's error. */
static const RwRpcService *
choose_service (const Services *self, RwString *method)
{
  for (const RwRpcService *service = self->items; service < self->items + self->length; service++)
    {
      gsize length = strlen (service->name);
      if (g_str_has_prefix (method->data, service->name)
          && method->data[length] == RW_SERVICE_SEPARATOR[0])
        {
          *method = (RwString){ method->data + length + 1, method->length - length - 1 };
          return service;
        }
    }
  return self->items;
}

static const RwRpcService *
read_request (Processor *self, RwBinary message, RwServiceRequest *request, GError **error)
{
  rw_arena_reset (self->arena);
  return rw_service_request_read (request, message, self->arena, error)
             ? choose_service (self->services, &request->header.name)
             : NULL;
}

static gboolean
answer (gpointer processor, const RwRpcRequest *call, RwMessagePieces *reply, GError **error)
{
  Processor *self = processor;
  RwServiceRequest request;
  const RwRpcService *service = read_request (self, call->message, &request, error);
  if (service == NULL)
    return FALSE;

  g_autoptr (GError) cause = NULL;
  if (rw_service_answer (service->descriptor, service->handler, service->user_data, &request,
                         &self->services->limits, self->arena, reply, &cause))
    return TRUE;

  /* But for want of memory, only a oneway call fails so. The calls behind it must not be lost. */
  *reply = (RwMessagePieces){ 0 };
  if (!g_error_matches (cause, RW_ERROR, RW_ERROR_NO_MEMORY))
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&cause));
  return FALSE;
}

static GBytes *
refuse (gpointer processor, RwBinary start, const GError *cause)
{
  RwServiceRequest request;
  const RwRpcService *service = read_request (processor, start, &request, NULL);
  return service != NULL ? rw_service_refuse (service->descriptor, &request, cause) : NULL;
}

/* A byte may be decoded into an i64. */
static const RwProcessorClass processors = {
  .open = open_processor,
  .close = close_processor,
  .answer = answer,
  .refuse = refuse,
  .free_user_data = free_services,
  .decoding_factor = sizeof (gint64),
};

static const char *
get_name (const RwRpcService *service)
{
  return service->name != NULL ? service->name : service->descriptor->name;
}

static gboolean
check_services (const RwRpcService *services, gsize n_services, GError **error)
{
  for (gsize i = 0; i < n_services; i++)
    {
      if (services[i].descriptor == NULL || services[i].handler == NULL)
        return rw_fail (error, RW_ERROR_INVALID, "service %zu lacks a descriptor or a handler", i);
      for (gsize earlier = 0; earlier < i; earlier++)
        if (g_str_equal (get_name (&services[earlier]), get_name (&services[i])))
          return rw_fail (error, RW_ERROR_INVALID, "two services are called '%s'",
                          get_name (&services[i]));
    }
  return TRUE;
}

RwRpcServer *
rw_rpc_server_new (const RwRpcService *services, gsize n_services,
                   const RwRpcServerOptions *options, GError **error)
{
  g_return_val_if_fail (services != NULL && n_services > 0, NULL);
  g_return_val_if_fail (error == NULL || *error == NULL, NULL);

  RwLimits limits = options != NULL ? options->limits : (RwLimits){ 0 };
  if (!check_services (services, n_services, error) || !rw_rpc_limits_fill (&limits, error))
    return NULL;
  RwRpcServer *server = rw_rpc_server_listen (options, NULL, G_MAXUINT64, error);
  if (server == NULL)
    return NULL;

  Services *self = g_new (Services, 1);
  *self = (Services){ g_memdup2 (services, n_services * sizeof *services), n_services, limits };
  for (gsize i = 0; i < n_services; i++)
    self->items[i].name = g_strdup (get_name (&services[i]));
  rw_rpc_server_start (server, &processors, self);
  return server;
}
