/* The least that any server could cost: blocking sockets, and bytes that nobody looks at. */
#include "bench.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static gboolean
send_all (int fd, const guint8 *data, gsize size)
{
  return send (fd, data, size, MSG_NOSIGNAL) == (gssize) size;
}

static gboolean
receive_all (int fd, guint8 *data, gsize size)
{
  return recv (fd, data, size, MSG_WAITALL) == (gssize) size;
}

static int
without_delay (int fd)
{
  require (fd >= 0 && setsockopt (fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof (int)) == 0,
           NULL);
  return fd;
}

G_GNUC_NORETURN static void
answer (const Echo *self, int fd)
{
  while (receive_all (fd, self->request, self->sizes.request)
         && send_all (fd, self->reply, self->sizes.reply))
    continue;
  _exit (0);
}

void
echo_start (Echo *self, FrameSizes sizes)
{
  /* Untouched pages are all one page of zeros, which would never leave the cache. */
  *self = (Echo){
    .sizes = sizes,
    .fd = without_delay (socket (AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)),
    .request = memset (g_malloc (sizes.request), 1, sizes.request),
    .reply = memset (g_malloc (sizes.reply), 2, sizes.reply),
  };

  struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr = { htonl (INADDR_LOOPBACK) } };
  struct sockaddr *name = (struct sockaddr *) &address;
  socklen_t length = sizeof address;
  int listener = socket (AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  require (bind (listener, name, length) == 0 && listen (listener, 1) == 0
               && getsockname (listener, name, &length) == 0
               && connect (self->fd, name, length) == 0,
           NULL);
  int far_end = without_delay (accept (listener, NULL, NULL));
  close (listener);

  self->pid = fork ();
  require (self->pid >= 0, NULL);
  if (self->pid == 0)
    {
      close (self->fd);
      answer (self, far_end);
    }
  close (far_end);
}

void
echo_call (Echo *self)
{
  require (send_all (self->fd, self->request, self->sizes.request)
               && receive_all (self->fd, self->reply, self->sizes.reply),
           NULL);
}

void
echo_stop (Echo *self)
{
  shutdown (self->fd, SHUT_RDWR);
  close (self->fd);
  waitpid (self->pid, NULL, 0);
  g_free (self->request);
  g_free (self->reply);
}
