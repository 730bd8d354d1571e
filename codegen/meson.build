# The fuzzers link it too.
codegen_dep = declare_dependency(
  link_with: static_library(
    'codegen',
    'rw-c-claims.c',
    'rw-c-files.c',
    'rw-c-functions.c',
    'rw-c-header.c',
    'rw-c-names.c',
    'rw-c-setters.c',
    'rw-c-source.c',
    'rw-c-spelling.c',
    'rw-c-text.c',
    'rw-check-annotations.c',
    'rw-check-values.c',
    'rw-check.c',
    'rw-compare.c',
    'rw-describe.c',
    'rw-diagnostics.c',
    'rw-file-names.c',
    'rw-json-emit.c',
    'rw-lexer.c',
    'rw-load.c',
    'rw-lookup.c',
    'rw-parse-json.c',
    'rw-parse-thrift.c',
    'rw-schema.c',
    'rw-side-file.c',
    dependencies: [wire_dep, text_dep],
  ),
  dependencies: [program_dep, wire_dep],
)

recwire_gen = executable(
  'recwire-gen',
  'main.c',
  'rw-transcode.c',
  has_rpc ? 'rw-call.c' : [],
  c_args: has_rpc ? '-DHAVE_RPC' : [],
  dependencies: [codegen_dep, has_rpc ? rpc_dep : []],
  install: true,
  install_rpath: program_rpath,
)

meson.override_find_program('recwire-gen', recwire_gen)
