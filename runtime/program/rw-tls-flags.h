/* The flags that name certificates, for the commands that call or serve. */
#pragma once

#include "runtime/program/rw-program.h"

#include <recwire/rw-rpc.h>

typedef struct
{
  char *certificate, *key, *authority;
} TlsFlags;

/* clang-format off */
#define TLS_OPTIONS(flags, peer)                                                                    \
  TEXT_OPTION ("tls-cert", 0, &(flags).certificate, "FILE", "Use TLS, with this certificate"),      \
  TEXT_OPTION ("tls-key", 0, &(flags).key, "FILE", "Its key; default: the one in the same file"),   \
  TEXT_OPTION ("tls-ca", 0, &(flags).authority, "FILE", "The authority that must have signed " peer)
/* clang-format on */

static inline gboolean
has_tls_flags (const TlsFlags *flags)
{
  return flags->certificate != NULL || flags->key != NULL || flags->authority != NULL;
}

/* Leaves @tls alone if none was given. */
static inline gboolean
parse_tls (const TlsFlags *flags, RwTls **tls, GError **error)
{
  return !has_tls_flags (flags)
         || (*tls = rw_tls_new (flags->certificate, flags->key, flags->authority, error)) != NULL;
}
