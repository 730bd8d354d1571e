/* A varint of up to eight bytes fits in a word, where shifts and masks convert it with no branch on
 * its length. So a run takes two passes: one moves words to or from the stream, and one converts
 * them, several at a time. Short varints are written two to a word.
 * Each body is compiled twice, for AVX2 and for any CPU. */
#include "runtime/wire/rw-thrift-numbers.h"

#if defined(__x86_64__) && !defined(RW_PORTABLE_NUMBERS)
#include <immintrin.h>
#define FOR_AVX2 __attribute__ ((target ("avx2,bmi")))
#define MAY_HAVE_AVX2 1
#define HAS_AVX2 (__builtin_cpu_supports ("avx2") && __builtin_cpu_supports ("bmi"))
#else
#define FOR_AVX2
#define MAY_HAVE_AVX2 0
#define HAS_AVX2 FALSE
#endif

#define HIGH_BITS G_GUINT64_CONSTANT (0x8080808080808080)
#define LANES 4
#define STEP ((gsize) 2 * LANES)      /* integers in one vector of pairs */
#define WINDOW RW_SHORTEST_VARINT_RUN /* bytes: one for each bit of a word */

typedef guint64 Words __attribute__ ((vector_size (8 * LANES)));
typedef gint32 Halves __attribute__ ((vector_size (4 * LANES)));
typedef gint16 Quarters __attribute__ ((vector_size (2 * LANES)));

/* Words, each seen as two halves. */
typedef gint32 Pairs __attribute__ ((vector_size (8 * LANES)));

/* Calls @function with @size as a constant for its last argument. */
#define WITH_SIZE(size, function, ...)       \
  ((size) == 8   ? function (__VA_ARGS__, 8) \
   : (size) == 4 ? function (__VA_ARGS__, 4) \
                 : function (__VA_ARGS__, 2))

RW_INLINE guint64
load_word (const guint8 *bytes)
{
  guint64 word;
  rw_copy_number (TRUE, &word, bytes, sizeof word);
  return word;
}

RW_INLINE gboolean
any_bit_is_set (const Words *words)
{
  return ((*words)[0] | (*words)[1] | (*words)[2] | (*words)[3]) != 0;
}

#if MAY_HAVE_AVX2
/* Reverses the bytes of the numbers that fill whole vectors, and gives how many bytes that was. */
FOR_AVX2 static gsize
reverse_bytes_avx2 (guint8 *to, const guint8 *from, gsize total, gsize size)
{
  gsize done = 0;
  __m128i places = _mm_setr_epi8 (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  __m256i order = _mm256_broadcastsi128_si256 (places ^ _mm_set1_epi8 ((char) (size - 1)));
  for (; total - done >= sizeof order; done += sizeof order)
    _mm256_storeu_si256 (
        (gpointer) (to + done),
        _mm256_shuffle_epi8 (_mm256_loadu_si256 ((gconstpointer) (from + done)), order));
  return done;
}
#endif

RW_INLINE void
copy_each (gboolean compact, guint8 *to, const guint8 *from, gsize total, gsize size)
{
  for (gsize i = 0; i < total; i += size)
    rw_copy_number (compact, to + i, from + i, size);
}

void
rw_copy_numbers (gboolean compact, guint8 *to, const guint8 *from, gsize count, gsize size)
{
  gsize total = count * size, done = 0;
  if (size == 1 || G_BYTE_ORDER == (compact ? G_LITTLE_ENDIAN : G_BIG_ENDIAN))
    {
      memcpy (to, from, total);
      return;
    }
#if MAY_HAVE_AVX2
  if (HAS_AVX2)
    done = reverse_bytes_avx2 (to, from, total, size);
#endif
  WITH_SIZE (size, copy_each, compact, to + done, from + done, total - done);
}

RW_INLINE void
load_integers (Words *integers, const guint8 *items, gsize size)
{
  Halves halves;
  Quarters quarters;
  memcpy (size == 8   ? (gpointer) integers
          : size == 4 ? (gpointer) &halves
                      : &quarters,
          items, LANES * size);
  if (size == 4)
    *integers = __builtin_convertvector(halves, Words);
  else if (size == 2)
    *integers = __builtin_convertvector(quarters, Words);
}

RW_INLINE void
store_integers (guint8 *items, const Words *integers, gsize size)
{
  Halves halves = __builtin_convertvector(*integers, Halves);
  Quarters quarters = __builtin_convertvector(*integers, Quarters);
  memcpy (items,
          size == 8   ? (gconstpointer) integers
          : size == 4 ? (gconstpointer) &halves
                      : &quarters,
          LANES * size);
}

/* Makes each integer a varint in a word. Gives FALSE if one is too long for that. */
RW_INLINE gboolean
integers_to_words (guint64 *words, const guint8 *items, gsize count, gsize size)
{
  Words too_long = { 0 };
  for (gsize i = 0; i < count; i += LANES)
    {
      Words bits;
      load_integers (&bits, items + i * size, size);
      bits = (bits << 1) ^ -(bits >> 63);
      too_long |= bits >> 56;

      /* Open a gap above each seven bits. */
      bits = (bits & 0x000000000fffffff) | (bits & 0x00fffffff0000000) << 4;
      bits = (bits & 0x00003fff00003fff) | (bits & 0x0fffc0000fffc000) << 2;
      bits += bits & 0x3f803f803f803f80;

      /* Set it in each byte that has a nonzero byte somewhere above it. */
      Words above = bits >> 8;
      above |= above >> 8;
      above |= above >> 16;
      above |= above >> 32;
      bits |= (above + ~HIGH_BITS) & HIGH_BITS;
      memcpy (words + i, &bits, sizeof bits);
    }
  return !any_bit_is_set (&too_long);
}

/* Whether each varint would fit in half a word, as row numbers and lengths do. */
RW_INLINE gboolean
are_short (const guint8 *items, gsize count, gsize size)
{
  Words too_long = { 0 };
  for (gsize i = 0; i < count; i += LANES)
    {
      Words bits;
      load_integers (&bits, items + i * size, size);
      too_long |= bits + (1 << 27);
    }
  too_long >>= 28;
  return !any_bit_is_set (&too_long);
}

RW_INLINE void
load_pairs (Pairs *pairs, const guint8 *items, gsize size)
{
  gint64 wide __attribute__ ((vector_size (8 * STEP)));
  gint16 narrow __attribute__ ((vector_size (2 * STEP)));
  memcpy (size == 8   ? (gpointer) &wide
          : size == 4 ? (gpointer) pairs
                      : &narrow,
          items, STEP * size);
  if (size == 8)
    *pairs = __builtin_convertvector(wide, Pairs);
  else if (size == 2)
    *pairs = __builtin_convertvector(narrow, Pairs);
}

/* Makes the next two short integers into each of @words, and gives how many bytes of it they fill.
 */
RW_INLINE void
join_pairs (Words *words, Words *sizes, const guint8 *items, gsize size)
{
  Pairs bits;
  load_pairs (&bits, items, size);
  bits = (bits + bits) ^ (bits >> 31);

  /* A comparison that holds gives -1. */
  Pairs n_unused = 3 + (bits > 0x7f) + (bits > 0x3fff) + (bits > 0x1fffff);
  bits = (bits & 0x3fff) | (bits & 0x0fffc000) << 2;
  bits += bits & 0x3f803f80;
  bits |= 0x808080 >> 8 * n_unused;

  Words both = (Words) bits, both_sizes = (Words) (4 - n_unused);
  Words first_size = both_sizes & 0xffffffff;
  *words = (both & 0xffffffff) | both >> 32 << 8 * first_size;
  *sizes = first_size + (both_sizes >> 32);
}

RW_INLINE guint8 *
put_short_varints (guint8 *cursor, const guint8 *items, gsize count, gsize size)
{
  Words words[RW_VARINT_RUN / STEP], sizes[RW_VARINT_RUN / STEP];
  for (gsize i = 0; i < count / STEP; i++)
    join_pairs (&words[i], &sizes[i], items + i * STEP * size, size);

  for (gsize i = 0; i < count / STEP; i++)
#pragma GCC unroll 4
    for (gsize lane = 0; lane < LANES; lane++)
      {
        memcpy (cursor, (const guint64 *) &words[i] + lane, sizeof (guint64));
        cursor += sizes[i][lane];
      }
  return cursor;
}

RW_INLINE guint8 *
put_words (guint8 *cursor, const guint64 *words, gsize count)
{
#pragma GCC unroll 4
  for (gsize i = 0; i < count; i++)
    {
      rw_copy_number (TRUE, cursor, &words[i], sizeof words[i]);
      cursor += (guint) (63 ^ __builtin_clzll (words[i] | 1)) / 8 + 1;
    }
  return cursor;
}

RW_INLINE guint8 *
put_varints (guint8 *cursor, const guint8 *items, gsize count, gsize size)
{
  guint64 words[RW_VARINT_RUN];
  gsize done = count - count % STEP;
  if (G_BYTE_ORDER == G_LITTLE_ENDIAN && are_short (items, done, size))
    cursor = put_short_varints (cursor, items, done, size);
  else if (integers_to_words (words, items, done, size))
    cursor = put_words (cursor, words, done);
  else
    done = 0;

  RwKind kind = size == 8 ? RW_KIND_I64 : size == 4 ? RW_KIND_I32 : RW_KIND_I16;
  for (gsize i = done; i < count; i++)
    cursor = rw_put_varint (cursor, rw_zigzag (rw_integer_load (kind, items + i * size)));
  return cursor;
}

FOR_AVX2 static guint8 *
put_varints_avx2 (guint8 *cursor, const guint8 *items, gsize count, gsize size)
{
  return WITH_SIZE (size, put_varints, cursor, items, count);
}

guint8 *
rw_put_varints (guint8 *cursor, const guint8 *items, gsize count, gsize size)
{
  return HAS_AVX2 ? put_varints_avx2 (cursor, items, count, size)
                  : WITH_SIZE (size, put_varints, cursor, items, count);
}

/* A bit for each byte of a window that ends a varint. */
RW_INLINE guint64
find_last_bytes (const guint8 *window)
{
  /* The product gathers a word's eight high bits in its top byte. */
  guint64 continued = 0;
#pragma GCC unroll 8
  for (gsize i = 0; i < WINDOW; i += 8)
    continued |= (load_word (window + i) & HIGH_BITS) * 0x0002040810204081 >> 56 << i;
  return ~continued;
}

/* Loads the word at the start of each of at most @count varints, and gives how many. */
RW_INLINE gsize
gather_words (guint64 *words, const guint8 **cursor, const guint8 *end, gsize count)
{
  const guint8 *window = *cursor;
  gsize n_words = 0;
  while (count - n_words >= WINDOW && end - window >= WINDOW + 8)
    {
      guint64 last_bytes = find_last_bytes (window);
      if (last_bytes == 0)
        break;
      gsize start = 0;
      for (; last_bytes != 0; last_bytes &= last_bytes - 1)
        {
          words[n_words++] = load_word (window + start);
          start = (gsize) (guint) __builtin_ctzll (last_bytes) + 1;
        }
      window += start;
    }
  *cursor = window;
  return n_words;
}

/* Gives FALSE if a varint does not end within its word, or is too large for @size. */
RW_INLINE gboolean
words_to_integers (guint8 *items, const guint64 *words, gsize count, gsize size)
{
  Words unusual = { 0 };
  for (gsize i = 0; i < count; i += LANES)
    {
      Words bits;
      memcpy (&bits, words + i, sizeof bits);

      /* Drop what follows the last byte. Byte 7, or byte 4 below 64 bits, must not continue. */
      Words last_bytes = ~bits & HIGH_BITS;
      bits &= last_bytes ^ (last_bytes - 1);
      unusual |= bits & ((guint64) 0x80 << (size == 8 ? 56 : 32));

      /* Close the gaps. */
      bits = (bits & 0x007f007f007f007f) | (bits & 0x7f007f007f007f00) >> 1;
      bits = (bits & 0x00003fff00003fff) | (bits & 0x3fff00003fff0000) >> 2;
      bits = (bits & 0x000000000fffffff) | (bits & 0x0fffffff00000000) >> 4;
      unusual |= bits & ~(G_MAXUINT64 >> (64 - 8 * size));

      bits = (bits >> 1) ^ -(bits & 1);
      store_integers (items + i * size, &bits, size);
    }
  return !any_bit_is_set (&unusual);
}

RW_INLINE gsize
take_varints (const guint8 **cursor, const guint8 *end, guint8 *items, gsize count, gsize size)
{
  /* The last vector is padded with zeros, which land on items that are yet to be read. */
  guint64 words[RW_VARINT_RUN + LANES];
  const guint8 *next = *cursor;
  gsize n_words = gather_words (words, &next, end, MIN (count - count % LANES, RW_VARINT_RUN));
  memset (words + n_words, 0, sizeof (Words));
  if (!words_to_integers (items, words, n_words, size))
    return 0;
  *cursor = next;
  return n_words;
}

FOR_AVX2 static gsize
take_varints_avx2 (const guint8 **cursor, const guint8 *end, guint8 *items, gsize count, gsize size)
{
  return WITH_SIZE (size, take_varints, cursor, end, items, count);
}

gsize
rw_take_varints (const guint8 **cursor, const guint8 *end, guint8 *items, gsize count, gsize size)
{
  return HAS_AVX2 ? take_varints_avx2 (cursor, end, items, count, size)
                  : WITH_SIZE (size, take_varints, cursor, end, items, count);
}
