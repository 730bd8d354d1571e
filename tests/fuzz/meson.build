fuzz_args = ['-DSOURCE_DIR="@0@"'.format(meson.project_source_root())]

fuzz_dep = declare_dependency(
  link_with: static_library(
    'fuzz',
    'fuzz.c',
    'models.c',
    c_args: fuzz_args,
    dependencies: [recwire_dep, text_dep],
  ),
  compile_args: fuzz_args,
  dependencies: [recwire_dep, codegen_dep, xxhash_dep],
)

fuzz_targets = {
  'idl': {'defines': '-DEXTENSION=".thrift"'},
  'json-idl': {'source': 'idl', 'defines': '-DEXTENSION=".json"'},
  'binary': {'source': 'codec', 'defines': '-DPROTOCOL=RW_PROTOCOL_BINARY'},
  'compact': {'source': 'codec', 'defines': '-DPROTOCOL=RW_PROTOCOL_COMPACT'},
  'json': {'source': 'codec', 'defines': '-DPROTOCOL=RW_PROTOCOL_JSON'},
  'model-file': {},
  'safetensors': {},
  'batch': {},
  'config': {},
  'plan': {},
}
if c_glib_dep.found()
  fuzz_targets += {'frame': {'dependencies': [session_dep, thrift_dep]}}
endif

foreach name, target : fuzz_targets
  source = target.get('source', name)

  # Without libFuzzer, a target is still compiled, and so still linted.
  build_target(
    'fuzz-' + name,
    'fuzz-' + source + '.c',
    target_type: get_option('fuzzers') ? 'executable' : 'static_library',
    c_args: target.get('defines', []),
    link_args: ['-fsanitize=fuzzer', source == 'idl' ? '-Wl,--wrap=g_file_test' : []],
    dependencies: [fuzz_dep, target.get('dependencies', [])],
  )
endforeach
