shared_module('gpu-bench', 'shim.c', name_prefix: '', dependencies: [recwire_dep, kernels_dep])
custom_target(
  input: 'gather.cu',
  output: 'gather.fatbin',
  command: [nvcc, '-fatbin', '-arch=all-major', '-Werror=all-warnings', '@INPUT@', '-o', '@OUTPUT@'],
  build_by_default: true,
)

# For bundle.sh.
configure_file(output: 'parity-tests.txt', command: ['echo', cuda_parity_tests], capture: true)
