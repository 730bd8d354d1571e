/* Exports a function for recwire's other libraries, and for no program. */
#pragma once

#define RW_PRIVATE_EXPORT extern __attribute__ ((visibility ("default")))
