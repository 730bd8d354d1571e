/* It never sleeps and decodes no values, so that it keeps up with a server at twice its capacity.
 */
#include "bench.h"
#include "cli/timing.h"
#include "load.h"
#include "lookup.rw.h"

#include <arpa/inet.h>
#include <errno.h>
#include <math.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

/* How a reply starts, in the binary protocol. A Refusal's first field is its kind. */
typedef struct __attribute__ ((packed))
{
  guint32 frame_size;
  guint8 header[sizeof "VVVVLLLLlookupSSSS" - 1];
  guint8 field_type;
  guint16 field_id;
  guint8 inner_field[3];
  guint32 kind;
} ReplyStart;

typedef struct
{
  int fd;
  GList link;
  double due;
  const guint8 *unsent;
  gsize n_unsent, n_received;
  gboolean awaits_room;
  ReplyStart start;
} Client;

struct Crowd
{
  int epoll_fd;
  Client *clients;
  guint n_clients;
  GQueue free;
  GPtrArray *frames;
  gsize n_calls;
  Schedule schedule;
};

static void
watch (Crowd *self, Client *client, int operation)
{
  struct epoll_event event = { client->awaits_room ? EPOLLOUT : EPOLLIN, { .ptr = client } };
  require (epoll_ctl (self->epoll_fd, operation, client->fd, &event) == 0, NULL);
}

static void
send_some (Crowd *self, Client *client)
{
  gssize n_sent = send (client->fd, client->unsent, client->n_unsent, MSG_DONTWAIT | MSG_NOSIGNAL);
  require (n_sent >= 0 || errno == EAGAIN, NULL);
  client->unsent += MAX (n_sent, 0);
  client->n_unsent -= MAX (n_sent, 0);
  if (client->awaits_room != (client->n_unsent > 0))
    {
      client->awaits_room = client->n_unsent > 0;
      watch (self, client, EPOLL_CTL_MOD);
    }
}

static void
start_call (Crowd *self)
{
  Client *client = g_queue_pop_head_link (&self->free)->data;
  client->due = schedule_take (&self->schedule);
  client->unsent = g_bytes_get_data (self->frames->pdata[self->n_calls++ % self->frames->len],
                                     &client->n_unsent);
  client->n_received = 0;
  send_some (self, client);
}

static void
finish_call (Crowd *self, Client *client)
{
  const ReplyStart *start = &client->start;
  if (start->field_id == 0)
    schedule_note_served (&self->schedule, client->due);
  else if (ntohl (start->kind) == RW_REFUSAL_KIND_BUSY)
    self->schedule.result.n_shed++;
  else
    self->schedule.result.n_failed++;
  g_queue_push_tail_link (&self->free, &client->link);
}

static void
receive_some (Crowd *self, Client *client)
{
  static guint8 room[1 << 20];
  gssize n_read = recv (client->fd, room, sizeof room, MSG_DONTWAIT);
  errno = n_read == 0 ? ECONNRESET : errno;
  require (n_read > 0, NULL);
  if (client->n_received < sizeof client->start)
    memcpy ((guint8 *) &client->start + client->n_received, room,
            MIN ((gsize) n_read, sizeof client->start - client->n_received));
  client->n_received += n_read;
  if (client->n_received >= sizeof client->start
      && client->n_received == sizeof (guint32) + ntohl (client->start.frame_size))
    finish_call (self, client);
}

static void
take_events (Crowd *self)
{
  struct epoll_event events[16];
  int n_events = epoll_wait (self->epoll_fd, events, G_N_ELEMENTS (events), 0);
  for (int i = 0; i < n_events; i++)
    {
      Client *client = events[i].data.ptr;
      (client->awaits_room ? send_some : receive_some) (self, client);
    }
}

static LoadResult
run (Crowd *self, guint most_in_flight, gsize last_call)
{
  for (gboolean is_over = FALSE; !is_over || self->free.length < self->n_clients;)
    {
      double now = read_seconds (CLOCK_MONOTONIC);
      is_over = now >= self->schedule.end || self->n_calls == last_call;
      if (!is_over && self->schedule.next_due <= now
          && self->n_clients - self->free.length < MIN (most_in_flight, self->n_clients))
        start_call (self);
      take_events (self);
    }
  return schedule_finish (&self->schedule);
}

LoadResult
crowd_run (Crowd *self, double rate, guint most_in_flight, double seconds)
{
  schedule_start (&self->schedule, rate, seconds);
  return run (self, most_in_flight, G_MAXSIZE);
}

static int
connect_to (const char *address)
{
  struct sockaddr_in place
      = { .sin_family = AF_INET,
          .sin_port = htons (g_ascii_strtoull (strchr (address, ':') + 1, NULL, 10)),
          .sin_addr = { htonl (INADDR_LOOPBACK) } };
  struct linger reset = { 1, 0 }; /* so that closing frees its port at once */
  int fd = socket (AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  require (fd >= 0 && connect (fd, (struct sockaddr *) &place, sizeof place) == 0
               && setsockopt (fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof (int)) == 0
               && setsockopt (fd, SOL_SOCKET, SO_LINGER, &reset, sizeof reset) == 0,
           NULL);
  return fd;
}

/* Shows that the server has accepted each. The method's name is as long as a lookup's. */
static void
greet (Crowd *self)
{
  static const char health[] = "\0\0\0\x13\x80\1\0\1\0\0\0\6health\0\0\0\0";
  g_autoptr (GPtrArray) frames = g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);
  g_ptr_array_add (frames, g_bytes_new_static (health, sizeof health));
  self->frames = frames;
  schedule_start (&self->schedule, INFINITY, INFINITY);
  run (self, 16, self->n_clients);
}

Crowd *
crowd_new (const char *address, guint n_connections, GPtrArray *frames)
{
  struct rlimit limit;
  require (getrlimit (RLIMIT_NOFILE, &limit) == 0
               && setrlimit (RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max })
                      == 0,
           NULL);

  Crowd *self = g_new (Crowd, 1);
  *self = (Crowd){ epoll_create1 (EPOLL_CLOEXEC), g_new (Client, n_connections), n_connections,
                   .frames = NULL };
  for (Client *client = self->clients; client < self->clients + n_connections; client++)
    {
      *client = (Client){ connect_to (address), .link.data = client };
      watch (self, client, EPOLL_CTL_ADD);
      g_queue_push_tail_link (&self->free, &client->link);
    }
  greet (self);
  self->frames = frames;
  return self;
}

void
crowd_free (Crowd *self)
{
  for (guint i = 0; i < self->n_clients; i++)
    close (self->clients[i].fd);
  close (self->epoll_fd);
  g_free (self->clients);
  g_free (self);
}
