cli_sources = files(
  'arguments.c',
  'batches.c',
  'bench.c',
  'convert.c',
  'delta.c',
  'devices.c',
  'export.c',
  'files.c',
  'inspect.c',
  'main.c',
  'plan-report.c',
  'plan.c',
  'random-batches.c',
  'results.c',
  'run.c',
  'running.c',
  'serve.c',
  'split.c',
  'stopwatch.c',
  'table.c',
  'verify.c',
  'weights.c',
)

recwire_cli = executable(
  'recwire',
  cli_sources,
  cli_idl_sources,
  dependencies: [recwire_dep, program_dep, threads_dep],
  install: true,
  install_rpath: program_rpath,
)

if has_mpi
  recwire_mpi_cli = executable(
    'recwire-mpi',
    'mpi.c',
    'orders.c',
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
