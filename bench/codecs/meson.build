add_languages('cpp', native: false)
thrift_compiler = find_program('thrift')
idl_folder = meson.project_source_root() / 'idl'
dlrm_config = meson.project_source_root() / 'tests/fixtures/configs/dlrm-v2.json'

# Without its module annotations the IDL needs only librecwire-wire, as any user's does.
plain_modules_idl = custom_target(
  input: idl_folder / 'modules.thrift',
  output: 'modules.thrift',
  command: [find_program('sed'), '/^ *recwire[.][a-z]* = /d', '@INPUT@'],
  capture: true,
)

recwire_sources = []
apache_sources = []
apache_headers = []
foreach name, idl : {
  'modules': plain_modules_idl,
  'batch': idl_folder / 'batch.thrift',
  'footer': 'footer.thrift',
}
  c_glib_name = (name == 'footer' ? 'footer_' : 'recwire_') + name
  recwire_sources += custom_target(
    input: idl,
    output: [name + '.rw.c', name + '.rw.h'],
    command: [recwire_gen, 'c', '@INPUT@', '-o', '@OUTDIR@'],
  )
  foreach language, output : {
    'cpp:templates': [name + '_types.cpp', name + '_types.h', name + '_types.tcc'],
    'c_glib': [c_glib_name + '_types.c', c_glib_name + '_types.h'],
  }
    generated = custom_target(
      input: idl,
      output: output,
      command: [thrift_compiler, '--gen', language, '-out', '@OUTDIR@', '@INPUT@'],
    )
    apache_sources += generated[0]
    apache_headers += generated[1]
  endforeach
endforeach

apache_deps = [
  dependency('thrift', include_type: 'system'),
  dependency('thrift_c_glib', include_type: 'system'),
]

# Apache's generated code is not held to our warnings.
apache_generated_dep = declare_dependency(
  link_with: static_library(
    'apache-generated',
    apache_sources,
    apache_headers,
    c_args: '-w',
    cpp_args: '-w',
    dependencies: apache_deps,
  ),
  sources: apache_headers,
  include_directories: include_directories('.', is_system: true),
  dependencies: apache_deps,
)

bench_codecs = executable(
  'bench-codecs',
  'apache-c-glib.c',
  'apache-cpp.cc',
  'main.c',
  'messages.c',
  'recwire.c',
  recwire_sources,
  include_directories: private_inc,
  c_args: '-DDLRM_CONFIG="@0@"'.format(dlrm_config),
  dependencies: [wire_dep, apache_generated_dep, cjson_dep, math_dep],
)

benchmark('codecs', bench_codecs, timeout: 300)
