# Private to the project: each user links its own copy, and also links `wire_dep`.
text_dep = declare_dependency(
  link_with: static_library(
    'recwire-text',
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
  'rw-descriptor.c',
  'rw-error.c',
  dependencies: text_dep,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)

wire_dep = declare_dependency(
  link_with: wire_lib,
  include_directories: public_inc,
  dependencies: glib_dep,
)
