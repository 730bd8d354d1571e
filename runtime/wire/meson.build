wire_lib = library(
  'recwire-wire',
  'rw-error.c',
  include_directories: [public_inc, private_inc],
  dependencies: [glib_dep, cjson_dep, math_dep],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)

wire_dep = declare_dependency(
  link_with: wire_lib,
  include_directories: public_inc,
  dependencies: glib_dep,
)
