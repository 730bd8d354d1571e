subdir('support')

subdir('wire')
subdir('codegen')
subdir('kernels')
subdir('tensor')
subdir('runtime')
subdir('cli')
subdir('python')
