/* librecwire-rpc: a client and a server for any generated service. */
#pragma once

#include "rw-rpc.h"
#include "wire.h"
