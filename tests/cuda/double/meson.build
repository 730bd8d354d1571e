add_languages('cpp', native: false)

# It takes the driver's name, so a program finds it through LD_LIBRARY_PATH. It is never installed.
driver_double = shared_library(
  'cuda',
  'devices.cc',
  'fiber.cc',
  'grid.cc',
  'kernels.cc',
  'machine.cc',
  'memory.cc',
  'streams.cc',
  cpp_args: ['-Wno-unknown-pragmas', '-ffp-contract=off', '-fno-semantic-interposition'],
  include_directories: private_inc,
  dependencies: [cuda_headers_dep, threads_dep],
  override_options: ['cpp_std=c++17'],
  soversion: 1,
)
driver_double_folder = meson.current_build_dir()
