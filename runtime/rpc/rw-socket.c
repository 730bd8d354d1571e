#include "runtime/rpc/rw-socket.h"

#include "runtime/wire/rw-fail.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <unistd.h>

typedef struct addrinfo Addresses;
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Addresses, freeaddrinfo)

/* An address is the authority of a URI that has no user, and nothing after its port. */
static gboolean
split_address (const char *address, char **host, int *port, GError **error)
{
  g_autofree char *uri = g_strconcat ("//", address, NULL);
  if (strpbrk (address, "@/?#; \t\r\n") != NULL
      || !g_uri_split (uri, G_URI_FLAGS_PARSE_RELAXED, NULL, NULL, host, port, NULL, NULL, NULL,
                       NULL)
      || *port < 0)
    return rw_fail (error, RW_ERROR_INVALID,
                    "an address is HOST:PORT or [IPV6]:PORT, with a port up to 65535");
  if (**host == '\0')
    {
      g_free (*host);
      *host = g_strdup (RW_LOOPBACK);
    }
  return TRUE;
}

static Addresses *
resolve (const char *address, char **host, GError **error)
{
  int port;
  if (!split_address (address, host, &port, error))
    return NULL;

  g_autofree char *service = g_strdup_printf ("%d", port);
  Addresses wanted = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV }, *found;
  int status = getaddrinfo (*host, service, &wanted, &found);
  if (status != 0)
    return rw_fail_null (error, RW_ERROR_IO, "cannot find the host: %s", gai_strerror (status));
  return found;
}

static int
open_socket (const Addresses *address)
{
  return socket (address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static gboolean
connect_to (const Addresses *address, gint64 deadline, RwConnection *connection, GError **error)
{
  int fd = open_socket (address);
  int failure = fd < 0 || connect (fd, address->ai_addr, address->ai_addrlen) != 0 ? errno : 0;
  rw_connection_init (connection, fd);
  if (failure == EINPROGRESS)
    {
      if (!rw_connection_wait (connection, POLLOUT, deadline, error))
        return FALSE;
      getsockopt (fd, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){ sizeof failure });
    }
  return failure == 0 || rw_fail (error, RW_ERROR_IO, "cannot connect: %s", g_strerror (failure));
}

gboolean
rw_socket_connect (const char *address, RwTls *tls, gint64 deadline, RwConnection *connection,
                   GError **error)
{
  g_autofree char *host = NULL;
  g_autoptr (Addresses) addresses = resolve (address, &host, error);
  gint64 n_left = 0;
  for (const Addresses *next = addresses; next != NULL; next = next->ai_next)
    n_left++;

  for (const Addresses *next = addresses; next != NULL; next = next->ai_next, n_left--)
    {
      gint64 now = g_get_monotonic_time (), share = (deadline - now) / MAX (n_left, 1);
      if (connect_to (next, now + share, connection, next->ai_next == NULL ? error : NULL))
        break;
      rw_connection_close (connection);
    }
  if (connection->fd >= 0 && tls != NULL
      && !rw_connection_secure (connection, tls, host, deadline, error))
    rw_connection_close (connection);
  return connection->fd >= 0;
}

static gboolean
is_loopback (const struct sockaddr *address)
{
  if (address->sa_family == AF_INET)
    return ntohl (((const struct sockaddr_in *) address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
  const struct in6_addr *ip = &((const struct sockaddr_in6 *) address)->sin6_addr;
  return address->sa_family == AF_INET6
         && (IN6_IS_ADDR_LOOPBACK (ip)
             || (IN6_IS_ADDR_V4MAPPED (ip) && ip->s6_addr[12] == IN_LOOPBACKNET));
}

static gboolean
check_loopback (const Addresses *addresses, GError **error)
{
  for (const Addresses *next = addresses; next != NULL; next = next->ai_next)
    if (!is_loopback (next->ai_addr))
      return rw_fail (error, RW_ERROR_INVALID,
                      "beyond loopback, a server needs TLS with client certificates, or the "
                      "insecure option to let in anyone");
  return TRUE;
}

int
rw_socket_listen (const char *address, gboolean may_be_exposed, GError **error)
{
  g_autofree char *host = NULL;
  g_autoptr (Addresses) addresses = resolve (address, &host, error);
  if (!may_be_exposed && !check_loopback (addresses, error))
    return -1;

  int first_failure = 0;
  for (const Addresses *next = addresses; next != NULL; next = next->ai_next)
    {
      /* Reuse lets a server restart while its last connections are still timing out. */
      int fd = open_socket (next);
      if (fd >= 0 && setsockopt (fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof (int)) == 0
          && bind (fd, next->ai_addr, next->ai_addrlen) == 0 && listen (fd, RW_LISTEN_BACKLOG) == 0)
        return fd;
      first_failure = first_failure != 0 ? first_failure : errno;
      if (fd >= 0)
        close (fd);
    }
  if (addresses != NULL)
    rw_set_error (error, RW_ERROR_IO, "%s", g_strerror (first_failure));
  return -1;
}

static char *
spell (const struct sockaddr_storage *address, socklen_t size)
{
  char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
  getnameinfo ((const struct sockaddr *) address, size, host, sizeof host, port, sizeof port,
               NI_NUMERICHOST | NI_NUMERICSERV);
  return address->ss_family == AF_INET6 ? g_strdup_printf ("[%s]:%s", host, port)
                                        : g_strdup_printf ("%s:%s", host, port);
}

char *
rw_socket_get_address (int fd)
{
  struct sockaddr_storage address = { 0 };
  socklen_t size = sizeof address;
  getsockname (fd, (struct sockaddr *) &address, &size);
  return spell (&address, size);
}

char *
rw_socket_get_peer_address (int fd)
{
  struct sockaddr_storage address = { 0 };
  socklen_t size = sizeof address;
  return getpeername (fd, (struct sockaddr *) &address, &size) == 0 ? spell (&address, size) : NULL;
}

gboolean
rw_socket_is_loopback (int fd)
{
  struct sockaddr_storage address = { 0 };
  return getsockname (fd, (struct sockaddr *) &address, &(socklen_t){ sizeof address }) == 0
         && is_loopback ((struct sockaddr *) &address);
}
