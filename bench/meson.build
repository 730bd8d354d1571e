subdir('codecs')
