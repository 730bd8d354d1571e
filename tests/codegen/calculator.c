#include "tests/codegen/calculator.h"

#include "runtime/wire/rw-fail.h"

static gboolean
ping (G_GNUC_UNUSED gpointer notes, G_GNUC_UNUSED const CommonHealthPingArgs *args,
      CommonHealthPingResult *result, G_GNUC_UNUSED RwArena *arena, G_GNUC_UNUSED GError **error)
{
  result->success = rw_string ("pong");
  return TRUE;
}

static gboolean
add (G_GNUC_UNUSED gpointer notes, const EveryCalculatorAddArgs *args,
     EveryCalculatorAddResult *result, G_GNUC_UNUSED RwArena *arena, GError **error)
{
  if (__builtin_add_overflow (args->a, args->b, &result->success))
    return rw_fail (error, RW_ERROR_LIMIT, "the sum overflows");
  return TRUE;
}

static gboolean
divide (G_GNUC_UNUSED gpointer notes, const EveryCalculatorDivideArgs *args,
        EveryCalculatorDivideResult *result, RwArena *arena, GError **error)
{
  if (args->b != 0)
    {
      result->success = args->a / args->b;
      return TRUE;
    }

  result->refusal = rw_arena_alloc (arena, 1, sizeof *result->refusal, error);
  if (result->refusal != NULL)
    *result->refusal = (EveryRefusal){ 22, rw_string ("division by zero") };
  return FALSE;
}

static gboolean
echo (G_GNUC_UNUSED gpointer notes, const EveryCalculatorEchoArgs *args,
      EveryCalculatorEchoResult *result, G_GNUC_UNUSED RwArena *arena, G_GNUC_UNUSED GError **error)
{
  result->success = args->value;
  return TRUE;
}

static gboolean
reset (gpointer notes, G_GNUC_UNUSED const EveryCalculatorResetArgs *args,
       EveryCalculatorResetResult *result, RwArena *arena, GError **error)
{
  const GString *text = notes;
  if (text->len == 0)
    return TRUE;

  EveryRefusal refusal = { 16, { text->str, text->len } };
  result->refusal = rw_copy (&every_refusal_descriptor, &refusal, arena, error);
  return result->refusal != NULL;
}

static gboolean
note (gpointer notes, const EveryCalculatorNoteArgs *args, GError **error)
{
  if (args->text.length == 0)
    return rw_fail (error, RW_ERROR_INVALID, "the note is empty");
  g_string_append (notes, args->text.data);
  return TRUE;
}

static const CommonHealthHandler health_handler = { .size = sizeof health_handler, .ping = ping };

/* `split` is left unimplemented. */
const EveryCalculatorHandler calculator_handler = {
  .size = sizeof calculator_handler,
  .base = &health_handler,
  .add = add,
  .divide = divide,
  .echo = echo,
  .reset = reset,
  .note = note,
};
