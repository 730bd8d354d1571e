#include "runtime/wire/rw-arena-private.h"
#include "tests/support/rw-test.h"

#include <recwire/rw-error.h>
#include <string.h>

#define N_PIECES 500

static gboolean
is_filled_with (const guint8 *piece, gsize size, guint8 byte)
{
  for (gsize i = 0; i < size; i++)
    if (piece[i] != byte)
      return FALSE;
  return TRUE;
}

static void
fill_and_check (RwArena *arena, const gsize *sizes)
{
  guint8 *pieces[N_PIECES];
  for (gsize i = 0; i < N_PIECES; i++)
    {
      GError *error = NULL;
      pieces[i] = rw_arena_alloc (arena, sizes[i], 1, &error);
      REQUIRE_OK (pieces[i], error);
      CHECK_INT ((guintptr) pieces[i] % _Alignof(double), 0);
      CHECK (is_filled_with (pieces[i], sizes[i], 0));
      memset (pieces[i], (guint8) i, sizes[i]);
    }
  for (gsize i = 0; i < N_PIECES; i++)
    CHECK (is_filled_with (pieces[i], sizes[i], (guint8) i));
}

static void
pieces_are_zeroed_aligned_and_apart_even_after_a_reset (void)
{
  gsize sizes[N_PIECES] = { 0 };
  for (gsize i = 1; i < N_PIECES; i++)
    sizes[i]
        = g_rand_int_range (rw_test_rand (), 0, 1 << g_rand_int_range (rw_test_rand (), 0, 16));

  g_autoptr (RwArena) arena = rw_arena_new ();
  fill_and_check (arena, sizes);
  gsize capacity = arena->capacity;
  for (int round = 0; round < 2; round++)
    {
      rw_arena_reset (arena);
      fill_and_check (arena, sizes);
      CHECK_INT (arena->capacity, capacity);
    }
}

static void
impossible_sizes_are_errors (void)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  GError *error = NULL;
  CHECK (rw_arena_alloc (arena, G_MAXSIZE / 2 + 2, 2, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_NO_MEMORY, "no memory");
  CHECK (rw_arena_alloc (arena, G_MAXSIZE, 1, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_NO_MEMORY, "no memory");
}

RW_TEST_MAIN (RW_TEST (pieces_are_zeroed_aligned_and_apart_even_after_a_reset),
              RW_TEST (impossible_sizes_are_errors))
