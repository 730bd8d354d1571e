subdir('support')

subdir('wire')
subdir('codegen')
subdir('kernels')
subdir('tensor')
subdir('cli')
