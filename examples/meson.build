lookup_example = executable('lookup-example', 'lookup/lookup.c', dependencies: recwire_dep)

custom_module_example = executable(
  'custom-module-example',
  'custom-module/main.c',
  'custom-module/shared-embedding.c',
  custom_target(
    input: 'custom-module/shared.thrift',
    output: ['shared.rw.h', 'shared.rw.c'],
    command: [recwire_gen, 'c', '@INPUT@', '-o', '@OUTDIR@'],
  ),
  dependencies: recwire_dep,
)

if has_mpi
  executable('sharded-example', 'sharded/sharded.c', dependencies: mpi_dep)
endif
