subdir('codecs')
subdir('lookup')
subdir('sharding')
