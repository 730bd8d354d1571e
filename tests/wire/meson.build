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

foreach name : ['apache-json', 'arena', 'encode', 'hostile', 'json', 'properties', 'stream', 'text', 'thrift']
  test(
    'wire-' + name,
    executable('test-' + name, 'test-' + name + '.c', dependencies: wire_test_dep),
    env: test_env,
  )
endforeach

test(
  'wire-lossless',
  executable(
    'test-lossless',
    'test-lossless.c',
    custom_target(
      input: 'lossless.thrift',
      output: ['lossless.rw.c', 'lossless.rw.h'],
      command: [recwire_gen, 'c', '@INPUT@', '-o', '@OUTDIR@', '--lossless'],
    ),
    dependencies: wire_test_dep,
  ),
  env: test_env,
)

foreach name, flags : {'numbers': [], 'numbers-portable': ['-DRW_PORTABLE_NUMBERS']}
  test(
    'wire-' + name,
    executable(
      'test-' + name,
      'test-numbers.c',
      meson.project_source_root() / 'runtime/wire/rw-thrift-numbers.c',
      c_args: flags,
      dependencies: [wire_dep, test_support_dep],
    ),
    env: test_env,
  )
endforeach

test(
  'wire-python-json',
  test_python,
  args: [pytest_args, files('test_python_json.py')],
  depends: executable('transcode', 'transcode.c', dependencies: wire_test_dep),
  timeout: 120,
  env: test_env,
)
