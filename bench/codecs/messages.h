#pragma once

#include "contender.h"

/* The benchmark's messages, the same on every run. @scale multiplies their tables or samples. */
GBytes *message_encode (Message message, gboolean compact, gsize scale);
