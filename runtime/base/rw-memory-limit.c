#include "runtime/base/rw-memory-limit.h"

#include <unistd.h>

/* A group with no limit has no such file, or one that says "max". */
static guint64
read_limit (const char *folder, const char *name)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  g_autofree char *text = NULL;
  guint64 limit;
  return g_file_get_contents (path, &text, NULL, NULL)
                 && g_ascii_string_to_unsigned (g_strstrip (text), 10, 1, G_MAXUINT64, &limit, NULL)
             ? limit
             : G_MAXUINT64;
}

/* Every group above ours binds us too. A container may have its own group mounted as the top one,
 * and then the folders that @group names do not exist. */
static guint64
find_least_limit (const char *root, const char *mount, const char *group, const char *name)
{
  g_autoptr (GString) folder = g_string_new (root);
  g_string_append (folder, mount);
  guint64 least = read_limit (folder->str, name);

  g_auto (GStrv) steps = g_strsplit (group, "/", -1);
  for (char **step = steps; *step != NULL; step++)
    if (**step != '\0')
      {
        g_string_append_printf (folder, "/%s", *step);
        guint64 limit = read_limit (folder->str, name);
        least = MIN (least, limit);
      }
  return least;
}

/* @line is "ID:CONTROLLERS:GROUP". Version 2 lists no controllers. */
static guint64
find_group_limit (const char *root, const char *line)
{
  g_auto (GStrv) fields = g_strsplit (line, ":", 3);
  if (g_strv_length (fields) < 3)
    return G_MAXUINT64;

  g_auto (GStrv) controllers = g_strsplit (fields[1], ",", -1);
  if (g_strv_contains ((const char *const *) controllers, "memory"))
    return find_least_limit (root, "/sys/fs/cgroup/memory", fields[2], "memory.limit_in_bytes");
  if (controllers[0] != NULL)
    return G_MAXUINT64;

  guint64 hard = find_least_limit (root, "/sys/fs/cgroup", fields[2], "memory.max");
  guint64 soft = find_least_limit (root, "/sys/fs/cgroup", fields[2], "memory.high");
  return MIN (hard, soft);
}

guint64
rw_find_memory_limit (const char *root)
{
  guint64 least = (guint64) sysconf (_SC_PHYS_PAGES) * (guint64) sysconf (_SC_PAGESIZE);
  g_autofree char *path = g_build_filename (root, "proc/self/cgroup", NULL);
  g_autofree char *text = NULL;
  if (!g_file_get_contents (path, &text, NULL, NULL))
    return least;

  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
  for (char **line = lines; *line != NULL; line++)
    {
      guint64 limit = find_group_limit (root, *line);
      least = MIN (least, limit);
    }
  return least;
}

guint64
rw_find_available_memory (const char *root)
{
  static const char label[] = "MemAvailable:";
  g_autofree char *path = g_build_filename (root, "proc/meminfo", NULL);
  g_autofree char *text = NULL;
  const char *line = g_file_get_contents (path, &text, NULL, NULL) ? strstr (text, label) : NULL;
  return line != NULL ? g_ascii_strtoull (line + strlen (label), NULL, 10) * 1024 : G_MAXUINT64;
}
