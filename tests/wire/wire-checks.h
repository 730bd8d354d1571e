/* Checks that spell Thrift bytes in hex and values in JSON. */
#pragma once

#include "tests/support/rw-test.h"

#include <recwire/wire.h>

#define BINARY RW_PROTOCOL_BINARY
#define COMPACT RW_PROTOCOL_COMPACT
#define JSON RW_PROTOCOL_JSON
#define APACHE_JSON RW_PROTOCOL_APACHE_JSON

/* The bytes of @input: JSON as it is, and Thrift in hex, where spaces mean nothing. */
GBytes *parse_input (RwProtocol protocol, const char *input);
char *format_output (RwProtocol protocol, GBytes *bytes);

gpointer decode_bytes (const RwDescriptor *type, RwProtocol protocol, GBytes *bytes,
                       const RwLimits *limits, RwArena *arena, GError **error);

/* These two end the test after an error. The bytes have no spare room after them, so a sanitizer
 * sees any read past their end. */
gpointer decode_text (const RwDescriptor *type, RwProtocol protocol, const char *input,
                      const RwLimits *limits, RwArena *arena);
GBytes *encode_exactly (const RwDescriptor *type, gconstpointer value, RwProtocol protocol);

/* A copy with up to three bytes changed. */
GBytes *mutate (GBytes *bytes);

void check_writes (const RwDescriptor *type, gconstpointer value, RwProtocol protocol,
                   const RwLimits *limits, const char *expected, const char *file, int line);

#define CHECK_WRITES(type, value, protocol, limits, expected) \
  check_writes (&(type), value, protocol, limits, expected, __FILE__, __LINE__)

/* Decodes @input and encodes the value again. */
char *transcode (const RwDescriptor *type, RwProtocol from, const char *input, RwProtocol to,
                 GError **error);

void check_transcodes (const RwDescriptor *type, RwProtocol from, const char *input, RwProtocol to,
                       const char *expected, const char *file, int line);

#define CHECK_READS(type, protocol, input, json) \
  check_transcodes (&(type), protocol, input, JSON, json, __FILE__, __LINE__)

#define CHECK_BOTH_WAYS(type, protocol, input, json) \
  (CHECK_READS (type, protocol, input, json),        \
   check_transcodes (&(type), JSON, json, protocol, input, __FILE__, __LINE__))

/* Checks that decoding fails with @code, and a message that holds each listed phrase. */
#define CHECK_REFUSES(type, protocol, input, code, ...)                              \
  rw_test_check_error (&(GError *){ decode_error (&(type), protocol, input) }, code, \
                       (const char *[]){ __VA_ARGS__, NULL }, __FILE__, __LINE__)

#define CHECK_MALFORMED(type, protocol, input, ...) \
  CHECK_REFUSES (type, protocol, input, RW_ERROR_MALFORMED, __VA_ARGS__)

GError *decode_error (const RwDescriptor *type, RwProtocol protocol, const char *input);

/* @head, @count times @piece, and @tail. */
char *repeat (const char *head, const char *piece, gsize count, const char *tail);
