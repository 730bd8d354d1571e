# Private to the project: each user links its own copy, and also links `wire_dep`.
text_dep = declare_dependency(
  link_with: static_library(
    'recwire-text',
    'rw-fault.c',
    'rw-json-parse.c',
    'rw-json-scan.c',
    'rw-text.c',
    include_directories: [public_inc, private_inc],
    dependencies: [glib_dep, cjson_dep, math_dep],
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
  include_directories: [public_inc, private_inc],
  dependencies: [glib_dep, cjson_dep, math_dep],
)

wire_lib = library(
  'recwire-wire',
  'rw-arena.c',
  'rw-codec.c',
  'rw-copy.c',
  'rw-decimal.c',
  'rw-descriptor.c',
  'rw-error.c',
  'rw-json-decode.c',
  'rw-json-encode.c',
  'rw-json-print.c',
  'rw-json-scalars.c',
  'rw-message.c',
  'rw-output.c',
  'rw-service-client.c',
  'rw-service-dispatch.c',
  'rw-service.c',
  'rw-thrift-decode.c',
  'rw-thrift-encode.c',
  'rw-thrift-numbers.c',
  'rw-thrift-reader.c',
  dependencies: [text_dep, threads_dep],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)

wire_dep = declare_dependency(
  link_with: wire_lib,
  include_directories: public_inc,
  dependencies: glib_dep,
)
