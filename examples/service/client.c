/* Asks the server of greeter.thrift at an address to greet a name. */
#include "greeter.rw.h"
#include <recwire/rpc.h>
#include <stdio.h>

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (RwServiceClient) client = rw_rpc_connect (argc > 1 ? argv[1] : ":9090", NULL, &error);
  HelloGreeterGreetArgs args = { .name = rw_string (argc > 2 ? argv[2] : "") };
  HelloGreeterGreetResult result;
  if (client == NULL || !hello_greeter_call_greet (client, &args, &result, arena, &error))
    {
      fprintf (stderr, "%s\n", error->message);
      return 1;
    }
  puts (result.success.data);
  return 0;
}
