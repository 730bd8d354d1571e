#include "runtime/file/rw-lease.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

/* It goes to the watcher alone, which has it blocked, so the process needs no handler. */
#define WAKE_SIGNAL SIGURG

typedef struct
{
  RwInputFile file;
  GBytes *mapping;
  pid_t process; /* a child of fork() has no watcher */
  pthread_t watcher;
  sem_t has_asked;
  gint is_ending;
} Lease;

/* mremap() swaps the pages in one step, so lookups that are under way never notice. */
static void
detach_mapping (const Lease *self)
{
  gsize size;
  gpointer start = (gpointer) g_bytes_get_data (self->mapping, &size);
  gpointer copy = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (copy == MAP_FAILED)
    return;

  madvise (copy, size, MADV_HUGEPAGE);
  if (!rw_input_file_read (&self->file, 0, size, copy, NULL)
      || mremap (copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) == MAP_FAILED)
    munmap (copy, size);
}

static void *
watch (void *data)
{
  Lease *self = data;
  int fd = self->file.fd;
  gboolean is_held = fcntl (fd, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, gettid () }) == 0
                     && fcntl (fd, F_SETSIG, WAKE_SIGNAL) == 0
                     && fcntl (fd, F_SETLEASE, F_RDLCK) == 0;
  sem_post (&self->has_asked);
  if (!is_held)
    return NULL;

  sigset_t wake;
  sigemptyset (&wake);
  sigaddset (&wake, WAKE_SIGNAL);
  while (!g_atomic_int_get (&self->is_ending) && fcntl (fd, F_GETLEASE) == F_RDLCK)
    sigwaitinfo (&wake, NULL);
  if (!g_atomic_int_get (&self->is_ending))
    detach_mapping (self);
  fcntl (fd, F_SETLEASE, F_UNLCK);
  return NULL;
}

static gboolean
start_watcher (Lease *self)
{
  sigset_t all, before;
  sigfillset (&all);
  pthread_sigmask (SIG_SETMASK, &all, &before);
  gboolean has_started = pthread_create (&self->watcher, NULL, watch, self) == 0;
  pthread_sigmask (SIG_SETMASK, &before, NULL);
  return has_started && TEMP_FAILURE_RETRY (sem_wait (&self->has_asked)) == 0;
}

static void
end_lease (gpointer data)
{
  Lease *self = data;
  if (self->process == getpid ())
    {
      g_atomic_int_set (&self->is_ending, TRUE);
      pthread_kill (self->watcher, WAKE_SIGNAL);
      pthread_join (self->watcher, NULL);
    }
  if (self->file.fd >= 0)
    close (self->file.fd);
  sem_destroy (&self->has_asked);
  g_bytes_unref (self->mapping);
  g_free (self);
}

GBytes *
rw_lease_guard (const RwInputFile *file, GBytes *mapping)
{
  Lease *self = g_new (Lease, 1);
  *self = (Lease){ .file = *file, .mapping = g_bytes_ref (mapping) };
  self->file.fd = fcntl (file->fd, F_DUPFD_CLOEXEC, 0);
  sem_init (&self->has_asked, 0, 0);
  if (start_watcher (self))
    self->process = getpid ();
  return g_bytes_new_with_free_func (g_bytes_get_data (mapping, NULL), file->size, end_lease, self);
}
