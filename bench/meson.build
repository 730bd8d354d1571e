subdir('codecs')
subdir('lookup')
subdir('sharding')
subdir('serve')
