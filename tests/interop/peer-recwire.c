/* recwire's side of the cross-language tests. */
#include "envelope.rw.h"
#include "runtime/wire/rw-fail.h"
#include "tests/interop/equal.h"
#include "tests/interop/peer-main.h"
#include "tests/interop/recwire-cases.h"

GBytes *
write_case (const char *name, RwProtocol protocol, GError **error)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  RecwireCase built = build_recwire_case (name, protocol, arena);
  if (built.type == NULL)
    return rw_fail_null (error, RW_ERROR_NOT_FOUND, "no case is called %s", name);
  return rw_encode (built.type, built.value, protocol, error);
}

gboolean
check_case (const char *name, RwProtocol protocol, GBytes *bytes, GError **error)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  RecwireCase built = build_recwire_case (name, protocol, arena);
  if (built.type == NULL)
    return rw_fail (error, RW_ERROR_NOT_FOUND, "no case is called %s", name);

  gconstpointer value = rw_decode (built.type, g_bytes_get_data (bytes, NULL),
                                   g_bytes_get_size (bytes), protocol, NULL, arena, error);
  if (value == NULL || built.type != &rw_module_envelope_descriptor)
    return value != NULL && equal (built.type, built.value, value);

  /* One value has many spellings in JSON, so the content is decoded too. */
  const RwModuleEnvelope *expected = built.value, *actual = value;
  g_autofree char *inner = g_strndup (name, strcspn (name, "-"));
  g_autoptr (GBytes) content
      = g_bytes_new (actual->metadata_dict.data, actual->metadata_dict.length);
  return equal (&rw_string_descriptor, &expected->type_name, &actual->type_name)
         && check_case (inner, protocol, content, error);
}
