# The limit streams with the widest vectors that every x86-64 server has, as a fair rival would.
limit_args = host_machine.cpu_family() == 'x86_64' ? avx2_args + ['-DRW_SET_AVX2'] : []
limit_library = static_library(
  'limit',
  'limit.c',
  meson.project_source_root() / 'runtime/backend/rw-thread-pool.c',
  c_args: limit_args,
  dependencies: [recwire_dep, kernels_dep, threads_dep],
  pic: true,
)
shared_module(
  'lookup-bench',
  'encode.c',
  'shim.c',
  name_prefix: '',
  link_whole: limit_library,
  dependencies: [recwire_dep, kernels_dep, threads_dep],
)
executable('first-lookup', 'first-lookup.c', dependencies: recwire_dep)
