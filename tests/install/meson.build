# `./dev test-install` runs the first two again, on fresh builds of an archive and of a clone.
install_tests = files('test_examples.py', 'test_files.py')
if get_option('b_sanitize') == 'none'
  install_tests += files('test_headers.py') # it runs no code
endif

test(
  'install',
  test_python,
  args: pytest_args + install_tests,
  env: shard_env,
  depends: [recwire_cli, recwire_gen, has_mpi ? recwire_mpi_cli : []],
  timeout: 300,
)
