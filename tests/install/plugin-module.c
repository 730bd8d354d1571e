/* A plugin that registers generated serializers, which librecwire remembers. */
#include "shared.rw.h"

const char *
describe (void)
{
  for (gsize i = 0; acme_shared_serializers[i] != NULL; i++)
    if (!rw_serializer_register (acme_shared_serializers[i], NULL))
      return "refused";
  return rw_serializer_find ("SharedEmbedding", RW_SERIALIZER_FORMAT_JSON, NULL)->type_name;
}
