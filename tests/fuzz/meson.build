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

servers_dep = declare_dependency(sources: 'servers.c', dependencies: recwire_internals_dep)
idl_target = {'source': 'idl', 'link_args': '-Wl,--wrap=g_file_test'}
fuzz_targets = {
  'idl': idl_target + {'defines': '-DEXTENSION=".thrift"'},
  'json-idl': idl_target + {'defines': '-DEXTENSION=".json"'},
  'binary': {'source': 'codec', 'defines': '-DPROTOCOL=RW_PROTOCOL_BINARY'},
  'compact': {'source': 'codec', 'defines': '-DPROTOCOL=RW_PROTOCOL_COMPACT'},
  'json': {'source': 'codec', 'defines': '-DPROTOCOL=RW_PROTOCOL_JSON'},
  'apache-json': {'source': 'codec', 'defines': '-DPROTOCOL=RW_PROTOCOL_APACHE_JSON'},
  'lossless': {},
  'stream': {},
  'model-file': {},
  'delta': {'dependencies': recwire_internals_dep},
  'safetensors': {},
  'batch': {},
  'config': {},
  'plan': {},
  'transport': {'dependencies': rpc_internals_dep},
  'frame': {'dependencies': servers_dep},
  'reply': {
    'dependencies': servers_dep,
    'link_args': '-Wl,--wrap=rw_rpc_client_send,--wrap=rw_rpc_client_receive',
  },
}

foreach name, target : fuzz_targets
  source = target.get('source', name)

  # Without libFuzzer, a target is still compiled, and so still linted.
  build_target(
    'fuzz-' + name,
    'fuzz-' + source + '.c',
    target_type: get_option('fuzzers') ? 'executable' : 'static_library',
    c_args: target.get('defines', []),
    link_args: ['-fsanitize=fuzzer', target.get('link_args', [])],
    dependencies: [fuzz_dep, target.get('dependencies', [])],
  )
endforeach
