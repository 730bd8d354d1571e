# Each kernel is written once, over the vector layer in cpu/vec/, and compiled for every set here.
cpu_kernel_sets = {'portable': []}
if host_machine.cpu_family() == 'x86_64'
  avx2_args = ['-mavx2', '-mfma', '-mf16c']
  cpu_kernel_sets += {
    'avx2': avx2_args,
    'avx512': avx2_args + ['-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl'],
  }
elif host_machine.cpu_family() == 'aarch64'
  cpu_kernel_sets += {'neon': []}
endif

sanitized_args = get_option('b_sanitize') == 'none' ? [] : ['-DRW_SANITIZED']

cpu_kernel_libraries = []
foreach name, args : cpu_kernel_sets
  cpu_kernel_libraries += static_library(
    'kernels-' + name,
    'cpu/rw-check.c',
    'cpu/rw-decode.c',
    'cpu/rw-encode.c',
    'cpu/rw-max.c',
    'cpu/rw-permute.c',
    'cpu/rw-pool.c',
    'cpu/rw-results.c',
    'cpu/rw-set.c',
    'cpu/rw-tile.c',
    # Quantised bytes must not depend on which multiplications the compiler chose to fuse.
    c_args: ['-ffp-contract=off', '-DRW_SET=' + name, '-DRW_SET_' + name.to_upper()]
    + args
    + sanitized_args,
    include_directories: private_inc,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  )
endforeach

kernels_dep = declare_dependency(
  link_with: static_library(
    'kernels',
    'cpu/rw-cpu.c',
    link_whole: cpu_kernel_libraries,
    include_directories: private_inc,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
  include_directories: private_inc,
)

subdir('cuda')
