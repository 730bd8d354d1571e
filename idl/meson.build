# The public API uses these types, so librecwire exports them and installs their headers.
public_idl = ['description', 'device', 'modules', 'shapes', 'sharding', 'weights']
private_idl = ['batch', 'envelope', 'lookup', 'manifest', 'results', 'safetensors']

idl_inc = include_directories('.')
idl_sources = []
idl_headers = []
cli_idl_sources = []

foreach name : public_idl + private_idl
  is_public = name in public_idl
  generated = custom_target(
    name + '-idl',
    input: name + '.thrift',
    output: [name + '.rw.h', name + '.rw.c'],
    depfile: name + '.rw.d',
    command: [recwire_gen, 'c', '@INPUT@', '-o', '@OUTDIR@', '--depfile', '@DEPFILE@']
    + (is_public ? ['--export-macro', 'RW_AVAILABLE_IN_1_0'] : []),
    install: is_public,
    install_dir: [is_public ? get_option('includedir') / 'recwire' : false, false],
  )
  idl_headers += generated[0]
  idl_sources += generated[1]
  if name == 'results' # the library hides its own copy
    cli_idl_sources += generated[1]
  endif

  # For programs in other languages.
  install_data(name + '.thrift', install_dir: get_option('datadir') / 'recwire' / 'idl')
endforeach
