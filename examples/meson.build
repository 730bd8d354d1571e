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

greeter = custom_target(
  input: 'service/greeter.thrift',
  output: ['@BASENAME@.rw.h', '@BASENAME@.rw.c'],
  command: [recwire_gen, 'c', '@INPUT@', '-o', '@OUTDIR@'],
)
foreach name : ['client', 'server']
  executable(name + '-example', 'service' / name + '.c', greeter, dependencies: rpc_dep)
endforeach

if has_mpi
  executable('sharded-example', 'sharded/sharded.c', dependencies: mpi_dep)
endif

# tests/torchrec runs this one.
if has_onnx
  ort_library = cc.find_library(
    'onnxruntime',
    dirs: ort_prefix != '' ? [ort_prefix / 'lib'] : [],
    required: false,
  )
  if ort_library.found()
    executable('score-example', 'dlrm/score.c', dependencies: [ort_header_dep, ort_library])
  endif
endif
