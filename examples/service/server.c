/* Serves greeter.thrift at the address that it is given, until its standard input ends. */
#include "greeter.rw.h"
#include <recwire/rpc.h>
#include <stdio.h>

static gboolean
greet (G_GNUC_UNUSED gpointer user_data, const HelloGreeterGreetArgs *args,
       HelloGreeterGreetResult *result, RwArena *arena, GError **error)
{
  if (args->name.length == 0)
    {
      result->nameless = rw_arena_alloc (arena, 1, sizeof *result->nameless, error);
      return FALSE;
    }

  /* The result must outlive this function, as the arena does. */
  gsize size = args->name.length + sizeof "Hello, ";
  char *text = rw_arena_alloc (arena, size, 1, error);
  if (text != NULL)
    result->success = (RwString){ text, snprintf (text, size, "Hello, %s", args->name.data) };
  return text != NULL;
}

int
main (int argc, char **argv)
{
  static const HelloGreeterHandler handler = { .greet = greet };
  RwRpcService service = { .descriptor = &hello_greeter_descriptor, .handler = &handler };
  RwRpcServerOptions options = { .address = argc > 1 ? argv[1] : NULL };
  g_autoptr (GError) error = NULL;
  g_autoptr (RwRpcServer) server = rw_rpc_server_new (&service, 1, &options, &error);
  if (server == NULL)
    {
      fprintf (stderr, "%s\n", error->message);
      return 1;
    }

  puts (rw_rpc_server_get_address (server));
  fflush (stdout);
  while (getchar () != EOF)
    continue;
  return 0;
}
