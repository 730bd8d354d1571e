#pragma once

#include "contender.h"

/* The benchmark's messages, the same on every run. */
GBytes *message_encode (Message message, gboolean compact);
