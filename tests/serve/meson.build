java_client = custom_target(
  output: 'client.jar',
  command: [find_program('../../examples/clients/build-java.sh'), '@OUTPUT@'],
  depend_files: files('../../examples/clients/Client.java', '../../idl/lookup.thrift'),
  build_by_default: true,
)

foreach name, extra_deps : {'server': [], 'shards': [], 'processor': [recwire_internals_dep]}
  test(
    'serve-' + name,
    executable(
      'test-' + name,
      'test-' + name + '.c',
      dependencies: [extra_deps, runtime_test_dep],
    ),
    env: test_env,
    depends: recwire_cli,
    timeout: 120,
  )
endforeach

serve_test_env = test_env + {'PYTHONPATH': meson.project_source_root() / 'tests' / 'cli'}
foreach name : [
  'deltas',
  'deployment',
  'fleet',
  'http',
  'larger_than_memory',
  'limits',
  'overload',
  'overwriting',
  'remote',
  'sequences',
  'service',
  'signals',
  'tls',
]
  test(
    'serve-' + name.replace('_', '-'),
    test_python,
    args: [pytest_args, files('test_@0@.py'.format(name))],
    env: serve_test_env,
    depends: [recwire_cli, recwire_gen] + (name == 'service' ? [java_client] : []),
    suite: name == 'remote' ? 'slow' : [],
    timeout: 180,
  )
endforeach

if is_variable('driver_double')
  test(
    'serve-gpu',
    test_python,
    args: [pytest_args, files('test_gpu.py')],
    env: cuda_test_env,
    depends: [recwire_cli, driver_double],
    timeout: 120,
  )
else
  test(
    'serve-gpu',
    find_program('sh'),
    args: ['-c', 'echo "SKIPPED serve-gpu: this build has no double of the driver"; exit 77'],
  )
endif
