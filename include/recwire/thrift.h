/* librecwire-thrift: generated types on Apache Thrift's c_glib. */
#pragma once

#include "rw-remote.h"
#include "rw-server.h"
#include "rw-thrift-bridge.h"
#include "rw-thrift-buffer.h"
#include "rw-thrift-protocol.h"
#include "wire.h"
