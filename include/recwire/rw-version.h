/* The library's version, and the macros that export its symbols. */
#pragma once

#define RW_VERSION_MAJOR 1
#define RW_VERSION_MINOR 1
#define RW_VERSION_MICRO 0

/* Generated code states the descriptor layout that it was written for, and refuses to compile
 * against a library outside this range. */
#define RW_GENERATED_CODE_VERSION 2
#define RW_GENERATED_CODE_OLDEST_VERSION 1

/* Symbols are hidden until they carry the macro of the release that added them. */
#define RW_AVAILABLE_IN_1_0 extern __attribute__ ((visibility ("default")))
#define RW_AVAILABLE_IN_1_1 RW_AVAILABLE_IN_1_0
