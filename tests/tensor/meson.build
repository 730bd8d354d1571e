tensor_test_deps = [recwire_dep, test_support_dep, cjson_dep, threads_dep]
tensor_test_support = static_library(
  'tensor-test-support',
  'rw-tensor-test.c',
  dependencies: tensor_test_deps,
)

# These also call functions that librecwire hides, so they link their own copy of them.
tests_of_hidden_functions = ['dltensor', 'kjt']
hidden_functions = recwire_lib.extract_all_objects(recursive: false)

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
      dependencies: tensor_test_deps + [kernels_dep, text_dep, xxhash_dep],
    ),
    env: test_env,
  )
endforeach
