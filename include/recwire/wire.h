/* librecwire-wire: all that generated code needs. */
#pragma once

#include "rw-arena.h"
#include "rw-codec.h"
#include "rw-descriptor.h"
#include "rw-error.h"
#include "rw-service.h"
#include "rw-version.h"
