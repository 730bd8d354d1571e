# `./dev test-install` runs these again, on fresh builds of an archive and of a clone.
install_tests = files('test_examples.py', 'test_files.py', 'test_unloading.py')
if get_option('b_sanitize') == 'none'
  install_tests += files('test_headers.py', 'test_exports.py') # they run no code
endif

test(
  'install',
  test_python,
  args: pytest_args + install_tests,
  env: shard_env,
  depends: [recwire_cli, recwire_gen, has_mpi ? recwire_mpi_cli : []],
  suite: 'slow',
  timeout: 300,
)

if get_option('b_sanitize') == 'none' # it makes builds of its own
  test(
    'install-wire-only',
    test_python,
    args: pytest_args + files('test_wire_only.py'),
    env: test_env,
    suite: 'slow',
    timeout: 300,
  )
endif
