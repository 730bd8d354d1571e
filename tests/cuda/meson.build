# These call only what a real driver has too, so ./dev gpu-bundle takes them to a GPU.
cuda_parity_tests = ['faults', 'fork', 'forward', 'streams', 'tensors']
cuda_double_tests = ['declarations', 'devices', 'double']

if not has_cuda or get_option('b_sanitize').contains('thread')
  reason = has_cuda ? 'ThreadSanitizer cannot follow the emulation' : 'this build has no CUDA toolkit'
  foreach name : cuda_parity_tests + cuda_double_tests + ['build', 'bundle', 'command', 'dlpack', 'real-arrays']
    test(
      'cuda-' + name,
      find_program('sh'),
      args: ['-c', 'echo "SKIPPED cuda-@0@: @1@"; exit 77'.format(name, reason)],
    )
  endforeach
  subdir_done()
endif

subdir('double')

cuda_test_env = environment(test_env)
cuda_test_env.prepend('LD_LIBRARY_PATH', driver_double_folder)
cuda_test_dep = declare_dependency(
  link_with: static_library('gpu-test', 'gpu-test.c', dependencies: [cuda_headers_dep, runtime_test_dep]),
  dependencies: [cuda_headers_dep, runtime_test_dep],
)

# Clang links its sanitizer only into programs, and the double is a library.
asan_args = ['-fsanitize=address']
adds_asan = (
  get_option('b_sanitize') == 'none'
  and cc.get_id() == 'gcc'
  and cc.has_multi_link_arguments(asan_args)
)

cuda_programs = {}
foreach name : cuda_parity_tests + cuda_double_tests
  program = executable(
    'test-' + name,
    'test-' + name + '.c',
    name in ['double', 'faults'] ? cuda_sources : [], # these launch kernels themselves
    link_with: driver_double,
    dependencies: [name == 'devices' ? recwire_internals_dep : [], cuda_test_dep],
  )
  cuda_programs += {name: program}
  if not (adds_asan and name in cuda_parity_tests)
    test('cuda-' + name, program, env: cuda_test_env, timeout: 120)
  endif
endforeach
if adds_asan
  subdir('sanitized')
endif

cuda_test_env.set('RECWIRE_NVCC', nvcc.full_path())
cuda_test_env.set('RECWIRE_CUDA_TARGETS', ' '.join(get_option('gpu_targets')))
cuda_test_env.prepend('PYTHONPATH', meson.project_source_root() / 'tests' / 'cli')
foreach name : ['build', 'bundle', 'command']
  test(
    'cuda-' + name,
    test_python,
    args: [pytest_args, files('test_@0@.py'.format(name))],
    env: cuda_test_env,
    depends: [recwire_cli, driver_double],
    suite: 'slow',
    timeout: 120,
  )
endforeach

# The first runs on the double, and the second needs a real GPU and PyTorch.
dlpack_env = environment(python_test_env)
dlpack_env.prepend('LD_LIBRARY_PATH', driver_double_folder)
dlpack_env.append('PYTHONPATH', meson.project_source_root() / 'tests' / 'python')
foreach name, env : {'dlpack': dlpack_env, 'real-arrays': python_test_env}
  test(
    'cuda-' + name,
    python,
    args: [pytest_args, files('test_@0@.py'.format(name.underscorify()))],
    env: env,
    depends: [python_package, driver_double],
  )
endforeach
