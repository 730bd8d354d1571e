#include "runtime/serve/rw-address.h"

#include "runtime/wire/rw-fail.h"

#include <netdb.h>

#define LOOPBACK "127.0.0.1"

/* Returns: (nullable): the host, without brackets. @port points into @text. */
static char *
split_address (const char *text, const char **port)
{
  const char *colon = strrchr (text, ':');
  if (colon == NULL || !g_ascii_string_to_unsigned (colon + 1, 10, 0, G_MAXUINT16, NULL, NULL))
    return NULL;

  *port = colon + 1;
  gsize length = colon - text;
  if (length == 0)
    return g_strdup (LOOPBACK);
  if (length > 2 && text[0] == '[' && text[length - 1] == ']')
    return g_strndup (text + 1, length - 2);
  return strcspn (text, ":[]/ ") == length ? g_strndup (text, length) : NULL;
}

/* GResolver would load GIO's modules and start a network monitor, which a library should not. */
GPtrArray *
rw_address_resolve (const char *text, GError **error)
{
  const char *port;
  g_autofree char *host = split_address (text, &port);
  if (host == NULL)
    return rw_fail_null (error, RW_ERROR_INVALID,
                         "an address is HOST:PORT or [IPV6]:PORT, with a port up to 65535");

  struct addrinfo wanted = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV }, *found;
  int status = getaddrinfo (host, port, &wanted, &found);
  if (status != 0)
    return rw_fail_null (error, RW_ERROR_IO, "cannot find the host: %s", gai_strerror (status));

  GPtrArray *addresses = g_ptr_array_new_with_free_func (g_object_unref);
  for (const struct addrinfo *next = found; next != NULL; next = next->ai_next)
    g_ptr_array_add (addresses, g_socket_address_new_from_native (next->ai_addr, next->ai_addrlen));
  freeaddrinfo (found);
  return addresses;
}
