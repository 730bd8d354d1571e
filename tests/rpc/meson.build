test(
  'rpc-transports',
  executable(
    'test-transports',
    'test-transports.c',
    dependencies: [rpc_internals_dep, test_support_dep],
  ),
  env: test_env,
  timeout: 120,
)

test(
  'rpc-sockets',
  executable(
    'test-sockets',
    'test-sockets.c',
    c_args: '-DCERTIFICATE_MAKER="@0@/tests/support/make-certificates.sh"'.format(
      meson.project_source_root(),
    ),
    dependencies: [rpc_dep, calculator_dep, threads_dep],
  ),
  env: test_env,
  timeout: 120,
)

test(
  'rpc-call',
  test_python,
  args: [pytest_args, files('test_call.py')],
  env: test_env + {'PYTHONPATH': meson.project_source_root() / 'tests' / 'codegen'},
  depends: recwire_gen,
  timeout: 120,
)
