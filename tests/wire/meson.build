wire_samples = custom_target(
  input: 'samples.thrift',
  output: ['samples.rw.c', 'samples.rw.h'],
  command: [recwire_gen, 'c', '@INPUT@', '-o', '@OUTDIR@'],
)

wire_test_dep = declare_dependency(
  link_with: static_library(
    'wire-test-support',
    'random-schema.c',
    'wire-checks.c',
    wire_samples,
    dependencies: [wire_dep, test_support_dep],
  ),
  sources: wire_samples[1],
  dependencies: [wire_dep, text_dep, test_support_dep],
)

foreach name : ['arena', 'hostile', 'json', 'properties', 'thrift']
  test(
    'wire-' + name,
    executable('test-' + name, 'test-' + name + '.c', dependencies: wire_test_dep),
    env: test_env,
  )
endforeach

test(
  'wire-python-json',
  test_python,
  args: [pytest_args, files('test_python_json.py')],
  depends: executable('transcode', 'transcode.c', dependencies: wire_test_dep),
  env: test_env,
)
