#include <recwire/rw-error.h>

G_DEFINE_QUARK (recwire_error, rw_error)
