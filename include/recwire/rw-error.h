/* The error domain of every recwire library. */
#pragma once

#include "rw-version.h"

#include <glib.h>

G_BEGIN_DECLS

#define RW_ERROR (rw_error_quark ())

/**
 * RwError:
 * @RW_ERROR_MALFORMED: bytes or text that do not follow their format or schema
 * @RW_ERROR_INVALID: well-formed input that makes no sense, such as two tables of one name
 * @RW_ERROR_LIMIT: input past a stated limit or bound
 * @RW_ERROR_NOT_FOUND: a missing file, weight, feature or key
 * @RW_ERROR_SHAPE: an array of the wrong size, layout or element type
 * @RW_ERROR_UNSUPPORTED: an unknown typename, a newer format, or a feature that recwire lacks
 * @RW_ERROR_CORRUPT: a truncated or altered file
 * @RW_ERROR_DEVICE: a device that cannot be used, or data on the wrong one
 * @RW_ERROR_BAD_ID: an id outside its table, or a bag longer than its position weights
 * @RW_ERROR_NO_MEMORY: an allocation whose size came from the input failed
 * @RW_ERROR_IO: the operating system refused a read or a write
 * @RW_ERROR_CANCELLED: a progress callback asked to stop
 * @RW_ERROR_REMOTE: the other side of a service call reported a failure
 * @RW_ERROR_TIMEOUT: a server did not answer in time
 * @RW_ERROR_INCOMPLETE: the input is sound so far, but ends inside a value
 * @RW_ERROR_BUSY: a server had no room for a request and did nothing, so it may be sent again
 *
 * A later release may add codes, so treat one that you do not know as a plain failure.
 */
typedef enum
{
  RW_ERROR_MALFORMED = 1,
  RW_ERROR_INVALID = 2,
  RW_ERROR_LIMIT = 3,
  RW_ERROR_NOT_FOUND = 4,
  RW_ERROR_SHAPE = 5,
  RW_ERROR_UNSUPPORTED = 6,
  RW_ERROR_CORRUPT = 7,
  RW_ERROR_DEVICE = 8,
  RW_ERROR_BAD_ID = 9,
  RW_ERROR_NO_MEMORY = 10,
  RW_ERROR_IO = 11,
  RW_ERROR_CANCELLED = 12,
  RW_ERROR_REMOTE = 13,
  RW_ERROR_TIMEOUT = 14,
  RW_ERROR_INCOMPLETE = 15,
  RW_ERROR_BUSY = 16,
} RwError;

/* Returns: the domain; write RW_ERROR for it. */
RW_AVAILABLE_IN_1_0
GQuark rw_error_quark (void);

G_END_DECLS
