recwire_cli = executable(
  'recwire',
  'arguments.c',
  'batches.c',
  'convert.c',
  'devices.c',
  'export.c',
  'files.c',
  'inspect.c',
  'main.c',
  'plan.c',
  'program.c',
  'results.c',
  'run.c',
  'running.c',
  'terminal.c',
  'verify.c',
  'weights.c',
  cli_idl_sources,
  dependencies: [recwire_dep, math_dep],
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
      'program.c',
      'results.c',
      'running.c',
      'terminal.c',
      cli_idl_sources,
    ),
    dependencies: [mpi_dep, math_dep],
    install: true,
    install_rpath: program_rpath,
  )
endif
