cli_sources = files(
  'arguments.c',
  'batches.c',
  'bench.c',
  'convert.c',
  'devices.c',
  'export.c',
  'files.c',
  'inspect.c',
  'main.c',
  'plan.c',
  'random-batches.c',
  'results.c',
  'running.c',
  'split.c',
  'stopwatch.c',
  'table.c',
  'verify.c',
  'weights.c',
)

# Without librecwire-thrift, these only say what is missing.
cli_thrift_sources = files('run.c', 'serve.c')

recwire_cli = executable(
  'recwire',
  cli_sources,
  cli_thrift_sources,
  cli_idl_sources,
  c_args: c_glib_dep.found() ? '-DHAVE_THRIFT' : [],
  dependencies: [recwire_dep, program_dep, threads_dep, c_glib_dep.found() ? thrift_dep : []],
  install: true,
  install_rpath: program_rpath,
)

if has_mpi
  recwire_mpi_cli = executable(
    'recwire-mpi',
    'mpi.c',
    objects: recwire_cli.extract_objects(
      'arguments.c',
      'batches.c',
      'files.c',
      'results.c',
      'running.c',
      cli_idl_sources,
    ),
    dependencies: [mpi_dep, program_dep],
    install: true,
    install_rpath: program_rpath,
  )
endif
