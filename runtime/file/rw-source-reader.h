/* Finding a weight in a state_dict, and working out how its rows lie there. */
#pragma once

#include "runtime/tables/rw-row-stream.h"

#include <recwire/rw-archive.h>

/* Checks that @source holds @weight in its shape, and reads nothing yet. A uint8 tensor does not
 * say what its rows are, so the config's type or @asked_format, which is nullable, must.
 * Free the reader with g_free(); it borrows the weight and the source. */
RwRowReader *rw_row_reader_new_from_source (const RwWeight *weight, RwWeightSource *source,
                                            RwPacking packing, const RwRowFormat *asked_format,
                                            GError **error);
