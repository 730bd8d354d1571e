kernel_test_support = static_library(
  'kernel-test-support',
  'rw-kernel-test.c',
  dependencies: [kernels_dep, test_support_dep],
)

foreach name : ['convert', 'half', 'permute', 'pool', 'pool-cases', 'sets']
  test(
    'kernels-' + name,
    executable(
      'test-' + name,
      'test-' + name + '.c',
      c_args: '-ffp-contract=off',
      link_with: kernel_test_support,
      dependencies: [kernels_dep, test_support_dep],
    ),
    env: test_env,
  )
endforeach
