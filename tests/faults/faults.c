#include "tests/faults/faults.h"

#include "runtime/wire/rw-fail.h"

#include <cJSON.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <recwire/rw-arena.h>
#include <stdlib.h>
#include <sys/mman.h>

#define SHORT_BYTES 61

static gboolean is_on;
static FaultKind kind;
static guint n_calls, n_good;
static Fault fault;

static gboolean
fails (const char *function, int cause)
{
  if (!is_on || kind == FAULT_SHORT)
    return FALSE;
  guint call = n_calls++;
  if (call == n_good)
    fault = (Fault){ function, cause, fault.n_renames };
  if (call < n_good || (call > n_good && kind == FAULT_ONCE))
    return FALSE;
  errno = cause;
  return TRUE;
}

/* Returns: whether this call is interrupted. If it is not, it may still be cut short. */
static gboolean
interrupts (size_t *size)
{
  if (!is_on || kind != FAULT_SHORT)
    return FALSE;
  *size = MIN (*size, SHORT_BYTES);
  errno = EINTR;
  return n_calls++ % 2 == 0;
}

static void *
allocate_json (size_t size)
{
  return fails ("cJSON", ENOMEM) ? NULL : malloc (size);
}

void
faults_start (FaultKind new_kind, guint n_good_calls)
{
  cJSON_InitHooks (&(cJSON_Hooks){ allocate_json, free });
  kind = new_kind;
  n_good = n_good_calls;
  n_calls = 0;
  fault = (Fault){ 0 };
  is_on = TRUE;
}

Fault
faults_stop (void)
{
  is_on = FALSE;
  return fault;
}

/* meson.build lists these names for the linker. */
#define WRAP(Result, name, ...)       \
  Result __real_##name (__VA_ARGS__); \
  Result __wrap_##name (__VA_ARGS__); \
  Result __wrap_##name (__VA_ARGS__)

#define UNLESS(cause, failure, name, ...) \
  (fails (#name, cause) ? (failure) : __real_##name (__VA_ARGS__))

WRAP (gpointer, g_try_malloc, gsize size) { return UNLESS (ENOMEM, NULL, g_try_malloc, size); }

WRAP (gpointer, g_try_malloc0, gsize size) { return UNLESS (ENOMEM, NULL, g_try_malloc0, size); }

WRAP (gpointer, g_try_malloc_n, gsize count, gsize size)
{
  return UNLESS (ENOMEM, NULL, g_try_malloc_n, count, size);
}

WRAP (gpointer, g_try_realloc, gpointer memory, gsize size)
{
  return UNLESS (ENOMEM, NULL, g_try_realloc, memory, size);
}

WRAP (gpointer, g_try_realloc_n, gpointer memory, gsize count, gsize size)
{
  return UNLESS (ENOMEM, NULL, g_try_realloc_n, memory, count, size);
}

WRAP (int, posix_memalign, void **memory, size_t alignment, size_t size)
{
  return UNLESS (ENOMEM, ENOMEM, posix_memalign, memory, alignment, size);
}

/* Any piece of an arena may be the one that needs a new block. */
WRAP (gpointer, rw_arena_alloc, RwArena *arena, gsize count, gsize size, GError **error)
{
  return UNLESS (ENOMEM, rw_fail_null (error, RW_ERROR_NO_MEMORY, "no memory in the arena"),
                 rw_arena_alloc, arena, count, size, error);
}

WRAP (void *, XXH3_createState, void)
{
  return fails ("XXH3_createState", ENOMEM) ? NULL : __real_XXH3_createState ();
}

WRAP (int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
      void *(*start) (void *), void *data)
{
  return UNLESS (ENOMEM, ENOMEM, pthread_create, thread, attributes, start, data);
}

WRAP (void *, mmap64, void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
  return UNLESS (ENOMEM, MAP_FAILED, mmap64, address, size, protection, flags, fd, offset);
}

WRAP (GMappedFile *, g_mapped_file_new_from_fd, int fd, gboolean is_writable, GError **error)
{
  if (!fails ("g_mapped_file_new_from_fd", ENOMEM))
    return __real_g_mapped_file_new_from_fd (fd, is_writable, error);
  g_set_error_literal (error, G_FILE_ERROR, G_FILE_ERROR_NOMEM, g_strerror (ENOMEM));
  return NULL;
}

WRAP (int, open64, const char *path, int flags, mode_t mode)
{
  return UNLESS (EMFILE, -1, open64, path, flags, mode);
}

WRAP (ssize_t, pread64, int fd, void *data, size_t size, off_t offset)
{
  return interrupts (&size) ? -1 : UNLESS (EIO, -1, pread64, fd, data, size, offset);
}

WRAP (ssize_t, pwrite64, int fd, const void *data, size_t size, off_t offset)
{
  return interrupts (&size) ? -1 : UNLESS (ENOSPC, -1, pwrite64, fd, data, size, offset);
}

WRAP (int, fallocate64, int fd, int mode, off_t offset, off_t size)
{
  return UNLESS (EDQUOT, -1, fallocate64, fd, mode, offset, size);
}

WRAP (int, fchmod, int fd, mode_t mode) { return UNLESS (EIO, -1, fchmod, fd, mode); }

WRAP (int, fsync, int fd) { return UNLESS (EIO, -1, fsync, fd); }

WRAP (int, linkat, int from_folder, const char *from, int to_folder, const char *to, int flags)
{
  return UNLESS (ENOSPC, -1, linkat, from_folder, from, to_folder, to, flags);
}

WRAP (int, rename, const char *from, const char *to)
{
  int status = UNLESS (EIO, -1, rename, from, to);
  fault.n_renames += is_on && status == 0;
  return status;
}
