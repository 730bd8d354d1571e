/* The Calculator service of everything.thrift, for tests to call. */
#pragma once

#include "everything.rw.h"

/* Its user data is a GString, to which `note` appends. `reset` refuses while that is not empty. */
extern const EveryCalculatorHandler calculator_handler;
