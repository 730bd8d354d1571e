/**
 * frozen-module.rw.h and frozen-module.rw.c are what recwire-gen 1.0 made of this file. They stand
 * for a module that a user has generated and kept: never regenerate or edit them.
 */
namespace c frozen

struct TableConfig {
  1: required i64 rows
  2: i32 dim = 2
  3: optional string device (json.null)
} (
  recwire.module = "table",
  recwire.typename = "frozen.Table",
)
