#include "runtime/rpc/rw-tls.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/socket.h>

struct _RwTls
{
  atomic_uint references;
  char *certificate, *key, *authority;
  pthread_mutex_t lock;
  SSL_CTX *context;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SSL_CTX, SSL_CTX_free)

/* The first error in OpenSSL's queue is the cause, and the rest are what came of it. */
static const char *
take_reason (void)
{
  unsigned long code = ERR_get_error ();
  ERR_clear_error ();
  if (ERR_SYSTEM_ERROR (code))
    return g_strerror (ERR_GET_REASON (code));
  const char *reason = ERR_reason_error_string (code);
  return reason != NULL ? reason : "no reason is known";
}

static gboolean
fail_to_load (const char *path, const char *what, GError **error)
{
  RwError code = ERR_SYSTEM_ERROR (ERR_peek_error ()) ? RW_ERROR_IO : RW_ERROR_INVALID;
  return rw_fail (error, code, "%s: cannot read it as %s in PEM form: %s", path, what,
                  take_reason ());
}

/* OpenSSL would ask at the terminal. */
static int
give_no_passphrase (char *room, G_GNUC_UNUSED int size, G_GNUC_UNUSED int is_for_writing,
                    G_GNUC_UNUSED void *unused)
{
  *room = '\0';
  return -1;
}

/* Every peer would refuse it, so it must not take the place of one that works. */
static gboolean
check_expiry (const RwTls *self, SSL_CTX *context, GError **error)
{
  return X509_cmp_current_time (X509_get0_notAfter (SSL_CTX_get0_certificate (context))) >= 0
         || rw_fail (error, RW_ERROR_INVALID, "the certificate %s has expired", self->certificate);
}

static gboolean
load_identity (const RwTls *self, SSL_CTX *context, GError **error)
{
  SSL_CTX_set_default_passwd_cb (context, give_no_passphrase);
  if (!SSL_CTX_use_PrivateKey_file (context, self->key, SSL_FILETYPE_PEM))
    return fail_to_load (self->key,
                         g_str_equal (self->key, self->certificate)
                             ? "a certificate and its key (no other file was given)"
                             : "a key with no passphrase",
                         error);
  if (!SSL_CTX_use_certificate_chain_file (context, self->certificate))
    return fail_to_load (self->certificate, "a certificate", error);
  if (!SSL_CTX_check_private_key (context))
    return rw_fail (error, RW_ERROR_INVALID, "%s is not the key of the certificate %s", self->key,
                    self->certificate);
  return check_expiry (self, context, error);
}

static SSL_CTX *
load (const RwTls *self, GError **error)
{
  ERR_clear_error ();
  g_autoptr (SSL_CTX) context = SSL_CTX_new (TLS_method ());
  if (context == NULL)
    return rw_fail_null (error, RW_ERROR_NO_MEMORY, "cannot set up TLS: %s", take_reason ());

  /* Every transport knows where its messages end, so a close with no notice cuts none short unseen.
   * No session is resumed, so each connection's certificate is checked. */
  SSL_CTX_set_min_proto_version (context, TLS1_2_VERSION);
  SSL_CTX_set_options (context,
                       SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_num_tickets (context, 0);
  SSL_CTX_set_session_cache_mode (context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_mode (context, SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_verify (context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);

  gboolean ok = self->certificate == NULL || load_identity (self, context, error);
  if (ok && self->authority == NULL)
    SSL_CTX_set_default_verify_paths (context);
  else if (ok && !SSL_CTX_load_verify_file (context, self->authority))
    ok = fail_to_load (self->authority, "an authority's certificate", error);
  ERR_clear_error ();
  return ok ? g_steal_pointer (&context) : NULL;
}

/* The program may change its folder before it reloads. */
static char *
make_absolute (const char *path)
{
  g_autofree char *folder = g_get_current_dir ();
  return path == NULL || g_path_is_absolute (path) ? g_strdup (path)
                                                   : g_build_filename (folder, path, NULL);
}

RwTls *
rw_tls_new (const char *certificate, const char *key, const char *authority, GError **error)
{
  if (key != NULL && certificate == NULL)
    return rw_fail_null (error, RW_ERROR_INVALID, "the key %s needs its certificate", key);

  g_autoptr (RwTls) self = g_new (RwTls, 1);
  *self = (RwTls){ .references = 1,
                   .certificate = make_absolute (certificate),
                   .key = make_absolute (key != NULL ? key : certificate),
                   .authority = make_absolute (authority),
                   .lock = PTHREAD_MUTEX_INITIALIZER };
  return rw_tls_reload (self, error) ? g_steal_pointer (&self) : NULL;
}

gboolean
rw_tls_reload (RwTls *self, GError **error)
{
  g_return_val_if_fail (self != NULL, FALSE);

  SSL_CTX *context = load (self, error);
  if (context == NULL)
    return FALSE;
  pthread_mutex_lock (&self->lock);
  SSL_CTX_free (self->context);
  self->context = context;
  pthread_mutex_unlock (&self->lock);
  return TRUE;
}

RwTls *
rw_tls_ref (RwTls *self)
{
  if (self != NULL)
    atomic_fetch_add (&self->references, 1);
  return self;
}

void
rw_tls_unref (RwTls *self)
{
  if (self == NULL || atomic_fetch_sub (&self->references, 1) != 1)
    return;

  SSL_CTX_free (self->context);
  pthread_mutex_destroy (&self->lock);
  g_free (self->certificate);
  g_free (self->key);
  g_free (self->authority);
  g_free (self);
}

gboolean
rw_tls_check_for_server (const RwTls *self, GError **error)
{
  return (self->certificate != NULL && self->authority != NULL)
         || rw_fail (error, RW_ERROR_INVALID,
                     "for TLS, a server needs its own certificate, and that of the authority that "
                     "signs its clients'");
}

/* OpenSSL's own sockets use write(), which raises SIGPIPE. */
static int
send_with_no_signal (BIO *bio, const char *data, int size)
{
  gssize n_sent = send ((int) BIO_get_fd (bio, NULL), data, size, MSG_NOSIGNAL);
  BIO_clear_retry_flags (bio);
  if (n_sent < 0 && (errno == EAGAIN || errno == EINTR))
    BIO_set_retry_write (bio);
  return (int) n_sent;
}

static BIO_METHOD *socket_method;

static void
make_socket_method (void)
{
  const BIO_METHOD *usual = BIO_s_socket ();
  socket_method = BIO_meth_new (BIO_TYPE_SOCKET, "recwire socket");
  if (socket_method == NULL)
    return;
  BIO_meth_set_write (socket_method, send_with_no_signal);
  BIO_meth_set_read (socket_method, BIO_meth_get_read (usual));
  BIO_meth_set_ctrl (socket_method, BIO_meth_get_ctrl (usual));
  BIO_meth_set_create (socket_method, BIO_meth_get_create (usual));
  BIO_meth_set_destroy (socket_method, BIO_meth_get_destroy (usual));
}

static gboolean
use_socket (RwTlsSession *self, int fd)
{
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once (&once, make_socket_method);
  BIO *bio = socket_method != NULL ? BIO_new (socket_method) : NULL;
  if (bio == NULL)
    return FALSE;
  BIO_set_fd (bio, fd, BIO_NOCLOSE);
  SSL_set_bio (self, bio, bio);
  return TRUE;
}

/* SSL_set1_host() takes a name or a number, but the handshake may carry only a name. */
static gboolean
take_side (RwTlsSession *self, const char *host)
{
  if (host == NULL)
    {
      SSL_set_accept_state (self);
      return TRUE;
    }
  SSL_set_connect_state (self);
  return SSL_set1_host (self, host)
         && (g_hostname_is_ip_address (host) || SSL_set_tlsext_host_name (self, host));
}

RwTlsSession *
rw_tls_session_new (RwTls *tls, int fd, const char *host, GError **error)
{
  ERR_clear_error ();
  pthread_mutex_lock (&tls->lock);
  RwTlsSession *self = SSL_new (tls->context);
  pthread_mutex_unlock (&tls->lock);
  if (self != NULL && use_socket (self, fd) && take_side (self, host))
    return self;
  SSL_free (self);
  return rw_fail_null (error, RW_ERROR_NO_MEMORY, "cannot start TLS: %s", take_reason ());
}

void
rw_tls_session_free (RwTlsSession *self)
{
  SSL_free (self);
}

static gboolean
fail_in_protocol (RwTlsSession *self, GError **error)
{
  long verdict = SSL_get_verify_result (self);
  gboolean is_alert = ERR_GET_REASON (ERR_peek_error ()) > SSL_AD_REASON_OFFSET;
  const char *peer = SSL_is_server (self) ? "client" : "server", *reason = take_reason ();
  if (verdict != X509_V_OK)
    return rw_fail (error, RW_ERROR_INVALID, "TLS: the %s's certificate is refused: %s", peer,
                    X509_verify_cert_error_string (verdict));
  if (is_alert)
    return rw_fail (error, RW_ERROR_INVALID, "TLS: the %s refused us: %s", peer, reason);
  return rw_fail (error, RW_ERROR_INVALID, "TLS: %s", reason);
}

/* Reads the @result of a step, before which OpenSSL's queue of errors was emptied. */
static gboolean
settle (RwTlsSession *self, int result, short *awaited, GError **error)
{
  int failure = errno, status = SSL_get_error (self, result);
  *awaited = (short) (status == SSL_ERROR_WANT_READ    ? POLLIN
                      : status == SSL_ERROR_WANT_WRITE ? POLLOUT
                                                       : 0);
  if (status == SSL_ERROR_NONE || *awaited != 0)
    return TRUE;
  if (status == SSL_ERROR_SSL)
    return fail_in_protocol (self, error);

  ERR_clear_error ();
  if (!SSL_is_init_finished (self))
    return rw_fail (error, RW_ERROR_IO, "the connection ended in the TLS handshake; %s",
                    "does the other side use TLS?");
  return rw_fail (error, RW_ERROR_IO, "the connection failed: %s",
                  g_strerror (status == SSL_ERROR_SYSCALL ? failure : EPIPE));
}

gboolean
rw_tls_session_shake_hands (RwTlsSession *self, short *awaited, GError **error)
{
  ERR_clear_error ();
  return settle (self, SSL_do_handshake (self), awaited, error);
}

gboolean
rw_tls_session_read (RwTlsSession *self, guint8 *room, gsize *size, short *awaited, GError **error)
{
  ERR_clear_error ();
  int result = SSL_read (self, room, (int) MIN (*size, RW_TLS_RECORD_BYTES));
  *size = MAX (result, 0);
  *awaited = 0;
  return (result <= 0 && SSL_get_error (self, result) == SSL_ERROR_ZERO_RETURN)
         || settle (self, result, awaited, error);
}

gboolean
rw_tls_session_write (RwTlsSession *self, RwBinary bytes, short *awaited, GError **error)
{
  ERR_clear_error ();
  return settle (self, SSL_write (self, bytes.data, (int) bytes.length), awaited, error);
}

void
rw_tls_session_end_output (RwTlsSession *self)
{
  if (SSL_is_init_finished (self))
    SSL_shutdown (self);
  ERR_clear_error ();
}

gboolean
rw_tls_session_has_input (const RwTlsSession *self)
{
  return SSL_pending (self) > 0;
}

char *
rw_tls_session_get_peer_name (const RwTlsSession *self)
{
  char name[256];
  const X509 *certificate = SSL_get0_peer_certificate (self);
  return certificate != NULL
             ? g_strdup (X509_NAME_oneline (X509_get_subject_name (certificate), name, sizeof name))
             : NULL;
}
