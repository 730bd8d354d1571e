executable(
  'bench-serve',
  'crowd.c',
  'crowds.c',
  'deltas.c',
  'echo.c',
  'fleet.c',
  'load.c',
  'main.c',
  'stage.c',
  'workload.c',
  dependencies: [recwire_internals_dep, dependency('gio-2.0', include_type: 'system')],
)
