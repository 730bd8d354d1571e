/* A plugin that uses a type of the bridge, which GObject remembers. */
#include <recwire/thrift.h>

const char *
describe (void)
{
  return g_type_name (rw_thrift_buffer_get_type ());
}
