# Built here for the compiler's warnings and clang-tidy. tests/install runs them.
foreach name, example : {
  'lookup': {'sources': files('lookup/lookup.c')},
  'own-idl': {'sources': files('own-idl/visit.c'), 'idl': files('own-idl/visit.thrift')},
  'custom-module': {
    'sources': files('custom-module/main.c', 'custom-module/shared-embedding.c'),
    'idl': files('custom-module/shared.thrift'),
  },
}
  generated = []
  if 'idl' in example
    generated = custom_target(
      name + '-idl',
      input: example['idl'],
      output: ['@BASENAME@.rw.h', '@BASENAME@.rw.c'],
      command: [recwire_gen, 'c', '@INPUT@', '-o', '@OUTDIR@'],
    )
  endif
  executable(name + '-example', example['sources'], generated, dependencies: recwire_dep)
endforeach

if has_mpi
  executable('sharded-example', 'sharded/sharded.c', dependencies: mpi_dep)
endif
