#include "runtime/file/rw-lease.h"

#include <fcntl.h>
#include <pthread.h>
#include <recwire/rw-archive.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* It goes to the watcher alone, which has it blocked, so the process needs no handler. */
#define WAKE_SIGNAL SIGURG

/* How long a writer must stay to count as one. */
#define WRITER_WAIT_MS 50

struct _RwLease
{
  RwFileWatch watch;
  RwInputFile file;
  struct timespec modified;
  gboolean can_copy, was_granted;
  atomic_bool is_broken;

  pid_t process; /* a child of fork() has no watcher */
  pthread_t watcher;
  sem_t has_asked;
  gint is_ending;

  pthread_mutex_t lock; /* ThreadSanitizer cannot see a GMutex */
  GQueue guarded;       /* of Guarded */
};

typedef struct
{
  GList link, uncopied_link;
  RwLease *lease;
  guint64 offset;
  GBytes *mapping;
} Guarded;

/* The mappings of every lease that cannot copy, for a handler of SIGBUS to search. No thread reads
 * a mapping while it has the lock, so the handler may take it. */
static GQueue uncopied;
static pthread_mutex_t uncopied_lock = PTHREAD_MUTEX_INITIALIZER;

/* mremap() swaps the pages in one step, so lookups that are under way never notice. */
static void
detach_mapping (gpointer data, G_GNUC_UNUSED gpointer unused)
{
  const Guarded *self = data;
  gsize lead = self->offset % sysconf (_SC_PAGESIZE);
  gsize size = lead + g_bytes_get_size (self->mapping);
  guint8 *start = (guint8 *) g_bytes_get_data (self->mapping, NULL) - lead;
  if (!self->lease->can_copy)
    {
      (void) mmap (start, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
      return;
    }

  gpointer copy = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (copy == MAP_FAILED)
    return;

  madvise (copy, size, MADV_HUGEPAGE);
  if (!rw_input_file_read (&self->lease->file, self->offset - lead, size, copy, NULL)
      || mremap (copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) == MAP_FAILED)
    munmap (copy, size);
}

/* Giving a lease up forgets who is to be told. */
static gboolean
take_lease (int fd)
{
  return fcntl (fd, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, gettid () }) == 0
         && fcntl (fd, F_SETSIG, WAKE_SIGNAL) == 0 && fcntl (fd, F_SETLEASE, F_RDLCK) == 0;
}

/* `touch` breaks a lease and leaves at once, which is not worth a copy. Asking again fails while a
 * writer waits, but does not call the break off: only a new lease does. */
static gboolean
renew_lease (int fd)
{
  for (int i = 0; i < WRITER_WAIT_MS; i++, g_usleep (1000))
    if (fcntl (fd, F_SETLEASE, F_RDLCK) == 0)
      return fcntl (fd, F_SETLEASE, F_UNLCK) == 0 && take_lease (fd);
  return FALSE;
}

static void *
watch (void *data)
{
  RwLease *self = data;
  int fd = self->file.fd;
  self->was_granted = take_lease (fd);
  sem_post (&self->has_asked);
  if (!self->was_granted)
    return NULL;

  sigset_t wake;
  sigemptyset (&wake);
  sigaddset (&wake, WAKE_SIGNAL);
  while (!g_atomic_int_get (&self->is_ending)
         && (fcntl (fd, F_GETLEASE) == F_RDLCK || renew_lease (fd)))
    sigwaitinfo (&wake, NULL);

  self->is_broken = true;
  pthread_mutex_lock (&self->lock);
  g_queue_foreach (&self->guarded, detach_mapping, NULL);
  pthread_mutex_unlock (&self->lock);
  fcntl (fd, F_SETLEASE, F_UNLCK);
  return NULL;
}

static gboolean
start_watcher (RwLease *self)
{
  sigset_t all, before;
  sigfillset (&all);
  pthread_sigmask (SIG_SETMASK, &all, &before);
  gboolean has_started = pthread_create (&self->watcher, NULL, watch, self) == 0;
  pthread_sigmask (SIG_SETMASK, &before, NULL);
  return has_started && TEMP_FAILURE_RETRY (sem_wait (&self->has_asked)) == 0;
}

/* A process that opens very many models must not run out of descriptors for their leases. */
static gboolean
can_spare_descriptor (int lowest_free)
{
  struct rlimit limit;
  return getrlimit (RLIMIT_NOFILE, &limit) == 0 && (rlim_t) lowest_free < limit.rlim_cur / 2;
}

static gboolean
is_watched (const RwLease *self)
{
  return self->process == getpid ();
}

static gboolean
has_changed (const RwFileWatch *file_watch)
{
  const RwLease *self = (const RwLease *) file_watch;
  gboolean is_granted = self->was_granted && is_watched (self);
  if (is_granted || self->is_broken)
    return self->is_broken;

  struct stat now;
  return fstat (self->file.fd, &now) == 0
         && ((guint64) now.st_size != self->file.size || now.st_mtim.tv_sec != self->modified.tv_sec
             || now.st_mtim.tv_nsec != self->modified.tv_nsec);
}

const RwFileWatch *
rw_lease_get_watch (const RwLease *self)
{
  return &self->watch;
}

RwLease *
rw_lease_new (const RwInputFile *file, gboolean can_copy)
{
  RwLease *self = g_atomic_rc_box_new0 (RwLease);
  self->file = (RwInputFile){ -1, file->size };
  self->watch.has_changed = has_changed;
  self->can_copy = can_copy;
  struct stat status;
  if (fstat (file->fd, &status) == 0)
    self->modified = status.st_mtim;
  if (!can_copy || can_spare_descriptor (file->fd))
    self->file.fd = fcntl (file->fd, F_DUPFD_CLOEXEC, 0);
  pthread_mutex_init (&self->lock, NULL);
  sem_init (&self->has_asked, 0, 0);
  if (self->file.fd >= 0 && start_watcher (self))
    self->process = getpid ();
  return self;
}

/* Its descriptor is a duplicate, and so shares the lease. */
gboolean
rw_lease_is_held (const RwInputFile *file)
{
  return fcntl (file->fd, F_GETLEASE) == F_RDLCK;
}

static void
end_lease (gpointer data)
{
  RwLease *self = data;
  if (is_watched (self))
    {
      g_atomic_int_set (&self->is_ending, TRUE);
      pthread_kill (self->watcher, WAKE_SIGNAL);
      pthread_join (self->watcher, NULL);
      pthread_mutex_destroy (&self->lock); /* fork() may have copied it locked */
    }
  if (self->file.fd >= 0)
    close (self->file.fd);
  sem_destroy (&self->has_asked);
}

void
rw_lease_unref (RwLease *self)
{
  g_atomic_rc_box_release_full (self, end_lease);
}

static void
change_guarded (Guarded *self, void (*change) (GQueue *, GList *))
{
  if (!self->lease->can_copy)
    {
      pthread_mutex_lock (&uncopied_lock);
      change (&uncopied, &self->uncopied_link);
      pthread_mutex_unlock (&uncopied_lock);
    }
  if (!is_watched (self->lease))
    return;

  pthread_mutex_lock (&self->lease->lock);
  change (&self->lease->guarded, &self->link);
  pthread_mutex_unlock (&self->lease->lock);
}

static void
free_guarded (gpointer data)
{
  Guarded *self = data;
  change_guarded (self, g_queue_unlink);
  g_bytes_unref (self->mapping);
  rw_lease_unref (self->lease);
  g_free (self);
}

GBytes *
rw_lease_guard (RwLease *self, guint64 offset, GBytes *mapping)
{
  Guarded *guarded = g_new (Guarded, 1);
  *guarded = (Guarded){
    .link.data = guarded,
    .uncopied_link.data = guarded,
    .lease = g_atomic_rc_box_acquire (self),
    .offset = offset,
    .mapping = g_bytes_ref (mapping),
  };
  change_guarded (guarded, g_queue_push_tail_link);
  return g_bytes_new_with_free_func (g_bytes_get_data (mapping, NULL), g_bytes_get_size (mapping),
                                     free_guarded, guarded);
}

static int
compare_with_address (gconstpointer data, gconstpointer address)
{
  gsize size;
  guintptr start = (guintptr) g_bytes_get_data (((const Guarded *) data)->mapping, &size);
  return (guintptr) address - start >= size;
}

gboolean
rw_recover_from_bus_error (gconstpointer address)
{
  pthread_mutex_lock (&uncopied_lock);
  GList *found = g_queue_find_custom (&uncopied, address, compare_with_address);
  if (found != NULL)
    {
      ((Guarded *) found->data)->lease->is_broken = true;
      detach_mapping (found->data, NULL);
    }
  pthread_mutex_unlock (&uncopied_lock);
  return found != NULL;
}
