header_version = []
foreach part : ['MAJOR', 'MINOR', 'MICRO']
  header_version += cc.get_define(
    'RW_VERSION_' + part,
    prefix: '#include <recwire/rw-version.h>',
    include_directories: public_inc,
  )
endforeach
assert('.'.join(header_version) == meson.project_version(), 'rw-version.h names another version')

# What each library exports with RW_PRIVATE_EXPORT, for the others alone.
private_symbols = {
  'recwire-wire': ['rw_decode_message_header', 'rw_encode_message', 'rw_service_answer'],
  'recwire': [
    'rw_model_open_without_tables',
    'rw_model_shard_open',
    'rw_model_take_remote_tables',
    'rw_sharded_context_new',
  ],
  'recwire-thrift': [],
  'recwire-mpi': [],
}

# The arguments that library() takes for each of the four.
library_settings = {}
foreach name, symbols : private_symbols
  script = configure_file(
    input: 'symbols.map.in',
    output: name + '.map',
    configuration: {'RELEASE': meson.project_version(), 'PRIVATE': '; '.join(symbols + '')},
  )
  library_settings += {
    name: {
      'version': meson.project_version(),
      'soversion': '1',
      'gnu_symbol_visibility': 'hidden',
      'link_args': '-Wl,--version-script=' + meson.current_build_dir() / name + '.map',
      'link_depends': script,
      'install': true,
    },
  }
endforeach
