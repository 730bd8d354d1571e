subdir('codecs')
subdir('lookup')
