# The kernels run under AddressSanitizer in an ordinary build too. The plain programs and the plain
# double stay, for the bundle and for the command, which do not link the sanitizer.
asan_dep = declare_dependency(compile_args: asan_args + ['-O1'], link_args: asan_args)
sanitized_double = shared_library(
  'cuda',
  double_sources,
  dependencies: double_deps + [asan_dep],
  kwargs: double_settings,
)

sanitized_env = environment(test_env)
sanitized_env.prepend('LD_LIBRARY_PATH', meson.current_build_dir())
foreach name : cuda_parity_tests
  program = executable(
    'test-' + name,
    objects: cuda_programs[name].extract_all_objects(recursive: false),
    link_with: sanitized_double,
    dependencies: [cuda_test_dep, asan_dep],
  )
  test('cuda-' + name, program, env: sanitized_env, timeout: 240)
endforeach
