cli_tests = [
  'apache',
  'bad_input',
  'bench',
  'bound_shapes',
  'checksums',
  'convert',
  'deltas',
  'devices',
  'forward',
  'json_variants',
  'known_faults',
  'limits',
  'model_files',
  'names',
  'padding',
  'quantise',
  'random_models',
  'replacing',
  'split',
  'state_dicts',
  'streaming',
  'weights',
]

foreach name : cli_tests
  test(
    'cli-' + name.replace('_', '-'),
    test_python,
    args: [pytest_args, files('test_@0@.py'.format(name))],
    env: test_env,
    depends: recwire_cli,
    timeout: 180,
    suite: name in ['json_variants', 'known_faults', 'random_models'] ? 'slow' : [],
    # It quantises a 4 GB table, and so starts first.
    priority: name == 'known_faults' ? 1 : 0,
  )
endforeach

test(
  'cli-help',
  test_python,
  args: [pytest_args, files('test_help.py')],
  env: test_env,
  depends: [recwire_cli, recwire_gen, has_mpi ? recwire_mpi_cli : []],
  timeout: 180,
)
