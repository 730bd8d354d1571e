add_languages('cpp', native: false)

double_sources = files(
  'devices.cc',
  'fiber.cc',
  'grid.cc',
  'kernels.cc',
  'machine.cc',
  'memory.cc',
  'streams.cc',
)
double_settings = {
  'cpp_args': ['-Wno-unknown-pragmas', '-ffp-contract=off', '-fno-semantic-interposition'],
  'include_directories': private_inc,
  'override_options': ['cpp_std=c++17'],
  'soversion': 1,
}
double_deps = [cuda_headers_dep, threads_dep]

# It takes the driver's name, so a program finds it through LD_LIBRARY_PATH. It is never installed.
driver_double = shared_library('cuda', double_sources, dependencies: double_deps, kwargs: double_settings)
driver_double_folder = meson.current_build_dir()
