/* Finding the memory that a process may use, in made-up trees of control groups. */
#include "runtime/base/rw-memory-limit.h"
#include "tests/runtime/models.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

static int
remove_entry (const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int kind,
              G_GNUC_UNUSED struct FTW *place)
{
  return remove (path);
}

static void
remove_tree (const char *root)
{
  nftw (root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void
put (const char *root, const char *name, const char *text)
{
  g_autofree char *path = g_build_filename (root, name, NULL);
  g_autofree char *folder = g_path_get_dirname (path);
  REQUIRE (g_mkdir_with_parents (folder, 0700) == 0 && g_file_set_contents (path, text, -1, NULL));
}

static void
with_no_limit_it_is_the_machines (void)
{
  const char *root = rw_test_scratch_path ("none");
  guint64 machine = (guint64) sysconf (_SC_PHYS_PAGES) * (guint64) sysconf (_SC_PAGESIZE);
  CHECK_INT (rw_find_memory_limit (root), machine);

  put (root, "proc/self/cgroup", "3:cpu:/a\n2:memory:/\n0::/\n");
  put (root, "sys/fs/cgroup/memory.max", "max\n");
  put (root, "sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  put (root, "sys/fs/cgroup/a/memory.max", "1000\n");
  CHECK_INT (rw_find_memory_limit (root), machine);
  remove_tree (root);
}

static void
version_2_takes_the_least_on_the_way_down (void)
{
  const char *root = rw_test_scratch_path ("v2");
  put (root, "proc/self/cgroup", "0::/pods/pod:1/app\n");
  put (root, "sys/fs/cgroup/pods/pod:1/memory.max", "5000\n");
  put (root, "sys/fs/cgroup/pods/pod:1/app/memory.max", "7000\n");
  CHECK_INT (rw_find_memory_limit (root), 5000);
  put (root, "sys/fs/cgroup/pods/pod:1/app/memory.high", "4000\n");
  CHECK_INT (rw_find_memory_limit (root), 4000);
  remove_tree (root);
}

static void
version_1_in_a_container_that_sees_only_its_own_group (void)
{
  const char *root = rw_test_scratch_path ("v1");
  put (root, "proc/self/cgroup", "5:cpu,cpuacct:/docker/1\n4:memory:/docker/1\n");
  put (root, "sys/fs/cgroup/memory/memory.limit_in_bytes", "6000\n");
  CHECK_INT (rw_find_memory_limit (root), 6000);
  remove_tree (root);
}

RW_TEST_MAIN (RW_TEST (with_no_limit_it_is_the_machines),
              RW_TEST (version_2_takes_the_least_on_the_way_down),
              RW_TEST (version_1_in_a_container_that_sees_only_its_own_group))
