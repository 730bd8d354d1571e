tensor_test_deps = [recwire_dep, test_support_dep, cjson_dep, threads_dep]
tensor_test_support = static_library(
  'tensor-test-support',
  'rw-tensor-test.c',
  dependencies: tensor_test_deps,
)

# These also call functions that librecwire hides, so they link their own copy of them.
tests_of_hidden_functions = ['dltensor', 'kjt']
hidden_functions = recwire_lib.extract_objects(
  'base/rw-memory.c',
  'tensor/rw-integers.c',
  'tensor/rw-kjt-bags.c',
  'tensor/rw-tensor.c',
)

foreach name : tests_of_hidden_functions + [
  'batch-json',
  'fixtures',
  'keyed-tensor',
  'kjt-operations',
  'permute',
]
  test(
    'tensor-' + name,
    executable(
      'test-' + name,
      'test-' + name + '.c',
      objects: name in tests_of_hidden_functions ? hidden_functions : [],
      link_with: tensor_test_support,
      dependencies: tensor_test_deps,
    ),
    env: test_env,
  )
endforeach
