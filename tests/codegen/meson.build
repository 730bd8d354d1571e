schema_sources = []
schema_headers = []
foreach name : ['common', 'everything', 'extras']
  generated = custom_target(
    input: name + '.thrift',
    output: [name + '.rw.c', name + '.rw.h'],
    depfile: name + '.rw.d',
    command: [recwire_gen, 'c', '@INPUT@', '-o', '@OUTDIR@', '--depfile', '@DEPFILE@'],
  )
  schema_sources += generated[0]
  schema_headers += generated[1]
endforeach

# The code for everything.thrift and extras.thrift.
test_schemas_dep = declare_dependency(
  link_with: static_library('test-schemas', schema_sources, schema_headers, dependencies: wire_dep),
  sources: schema_headers,
  include_directories: '.',
  dependencies: wire_dep,
)

calculator_dep = declare_dependency(
  link_with: static_library(
    'calculator',
    'calculator.c',
    include_directories: private_inc,
    dependencies: test_schemas_dep,
  ),
  dependencies: [test_schemas_dep, test_support_dep],
)

foreach name : ['generated', 'service']
  test(
    'codegen-' + name,
    executable('test-' + name, 'test-' + name + '.c', dependencies: calculator_dep),
    env: test_env,
  )
endforeach

foreach name, library_dep : {'frozen': wire_dep, 'frozen-module': recwire_dep}
  test(
    'codegen-' + name,
    executable(
      'test-' + name,
      'frozen/test-' + name + '.c',
      'frozen' / name + '.rw.c',
      dependencies: [library_dep, test_support_dep],
    ),
    env: test_env,
  )
endforeach

modules_json_idl = custom_target(
  input: meson.project_source_root() / 'idl' / 'modules.thrift',
  output: 'modules.json',
  command: [recwire_gen, 'json', '@INPUT@'],
  capture: true,
)

# Hidden, so that librecwire goes on using its own copy of each symbol.
test(
  'codegen-json-idl-serializers',
  executable(
    'test-json-idl-serializers',
    'test-json-idl-serializers.c',
    custom_target(
      input: modules_json_idl,
      output: ['modules.rw.c', 'modules.rw.h'],
      command: [recwire_gen, 'c', '@INPUT@', '-o', '@OUTDIR@'],
    ),
    dependencies: [recwire_dep, test_support_dep],
    gnu_symbol_visibility: 'hidden',
  ),
  env: test_env,
)

service_peer = executable('service-peer', 'service-peer.c', dependencies: calculator_dep)

foreach name : ['apache', 'check', 'commands', 'compile', 'diagnostics', 'foreign_idl', 'goldens', 'json_idl', 'manual', 'names', 'side_files', 'values', 'variants']
  test(
    'codegen-' + name.replace('_', '-'),
    test_python,
    args: [pytest_args, files('test_' + name + '.py')],
    depends: [recwire_gen, service_peer],
    env: test_env,
    suite: name in ['compile', 'manual'] ? 'slow' : [],
    timeout: 120,
  )
endforeach
