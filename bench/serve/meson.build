executable(
  'bench-serve',
  'echo.c',
  'main.c',
  'stage.c',
  'workload.c',
  dependencies: [thrift_dep, session_dep, gio_dep],
)
