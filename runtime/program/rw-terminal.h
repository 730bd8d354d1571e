/* Writing for people. Names come from files, so control characters in them are shown, not sent. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* One line on standard error, after the program's name. */
void print_message (const char *format, ...) G_GNUC_PRINTF (1, 2);

/* One line on standard output. */
void print_line (const char *format, ...) G_GNUC_PRINTF (1, 2);

/* The program's own @text, as it is. */
void print_text (FILE *stream, const char *text);

/* Makes those three print nothing, in a process that another speaks for. */
void mute_terminal (void);

char *format_printable (const char *format, va_list arguments) G_GNUC_PRINTF (1, 0);

/* "1.5 MB", in ASCII. */
char *format_size (guint64 n_bytes);

/* An RwProgressFunc that draws a bar if standard error is a terminal. */
gboolean show_progress (guint64 done, guint64 total, gpointer unused);

/* Wipes the bar. Anything that is printed here does so first. */
void clear_progress (void);
