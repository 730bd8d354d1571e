subdir('support')

subdir('kernels')
subdir('tensor')
if meson.is_cross_build()
  subdir('emulated')
  subdir_done() # the rest need Python, Java or C++ for the same processor
endif

subdir('wire')
subdir('codegen')
subdir('runtime')
subdir('faults')
subdir('cli')
subdir('python')
subdir('interop')
subdir('thrift')
subdir('cuda')
subdir('serve')
subdir('shard')
subdir('modules')
subdir('format-1')
subdir('install')
subdir('docs')
