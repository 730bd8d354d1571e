/* Exports a function for recwire's other libraries, and for no program. It must also be listed in
 * abi/meson.build, which gives it a symbol version that only the same release asks for. */
#pragma once

#define RW_PRIVATE_EXPORT extern __attribute__ ((visibility ("default")))
