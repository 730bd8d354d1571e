project(
  'recwire',
  'c',
  version: '1.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=c11', 'cpp_std=c++17', 'warning_level=3', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
pkgconfig = import('pkgconfig')

add_project_arguments(
  '-D_GNU_SOURCE',
  cc.get_supported_arguments(
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wvla',
  ),
  language: 'c',
)

glib_dep = dependency('glib-2.0', version: '>= 2.74', include_type: 'system', required: false)
cjson_dep = dependency('libcjson', include_type: 'system', required: false)
xxhash_dep = dependency('libxxhash', version: '>= 0.8', required: false)
zlib_dep = dependency('zlib', method: 'pkg-config', include_type: 'system', required: false)
http_parser_dep = cc.find_library('http_parser', has_headers: 'http_parser.h', required: false)
event_dep = dependency('libevent_core', version: '>= 2.1', method: 'pkg-config', required: false)
openssl_dep = dependency('openssl', version: '>= 3', method: 'pkg-config', required: false)
c_glib_dep = dependency('thrift_c_glib', required: get_option('thrift'), include_type: 'system')
threads_dep = dependency('threads')
math_dep = cc.find_library('m', required: false)

wire_only = get_option('wire_only')
has_rpc = zlib_dep.found() and http_parser_dep.found() and event_dep.found() and openssl_dep.found()

# Someone who runs `pip install` sees little but this message.
packages = {
  'pkgconf': find_program('pkg-config', 'pkgconf', required: false).found(),
  'libglib2.0-dev': glib_dep.found(),
  'libcjson-dev': cjson_dep.found(),
}
needs = 'GLib 2.74 and cJSON'
if not wire_only
  packages += {
    'libxxhash-dev': xxhash_dep.found(),
    'zlib1g-dev': zlib_dep.found(),
    'libhttp-parser-dev': http_parser_dep.found(),
    'libevent-dev': event_dep.found(),
    'libssl-dev': openssl_dep.found(),
    'libdlpack-dev': cc.has_header('dlpack/dlpack.h'),
  }
  needs = 'GLib 2.74, cJSON, xxHash 0.8, zlib, http-parser, libevent 2.1, OpenSSL 3 and DLPack'
endif
missing_packages = []
foreach package, is_found : packages
  missing_packages += is_found ? [] : package
endforeach
if missing_packages.length() > 0
  error(
    f'recwire needs @needs@. On Debian or Ubuntu, run:',
    'apt-get install',
    ' '.join(missing_packages),
  )
endif

# Before anything else that only the tests need, such as Python's headers.
if get_option('tests') and not wire_only
  cunit_dep = dependency('cunit', include_type: 'system', required: false)
  if not cunit_dep.found()
    error(
      'The tests need CUnit and more, which ./dev test installs.',
      'To build without them, add -Dtests=false',
    )
  endif
endif

# Users see `public_inc` alone. Inside the project, a private header is named by its path from
# the root, so that each dependency between folders shows in the #include line.
public_inc = include_directories('include')
private_inc = include_directories('.')

# Installed programs and libraries find ours under any prefix, with no ldconfig.
library_rpath = '$ORIGIN'
program_rpath = ':'.join(
  '$ORIGIN/..' / get_option('libdir'),
  get_option('prefix') / get_option('libdir'),
)
if get_option('default_library') == 'static'
  program_rpath = '' # nothing to find, and a wheel would need patchelf to set one
endif

version = meson.project_version().split('.')
version_header = import('fs').read('include/recwire/rw-version.h')
foreach part, number : {'MAJOR': version[0], 'MINOR': version[1], 'MICRO': version[2]}
  assert(version_header.contains(f'VERSION_@part@ @number@\n'), 'rw-version.h names another version')
endforeach

symbols_map = configure_file(
  input: 'tools/symbols.map.in',
  output: 'symbols.map',
  configuration: {'RELEASE': version[0] + '.' + version[1]},
)

# GLib keeps pointers to the names of error domains and to the functions of types for the life of
# the process, so dlclose() must not unmap our code.
stay_loaded = '-Wl,-z,nodelete'

library_settings = {
  'soversion': '2',
  'gnu_symbol_visibility': 'hidden',
  'link_args': [stay_loaded, '-Wl,--version-script=' + meson.current_build_dir() / 'symbols.map'],
  'link_depends': symbols_map,
  'install': true,
}

subdir('runtime/wire')
if has_rpc
  subdir('runtime/rpc')
endif
subdir('runtime/program')
subdir('codegen')

if wire_only
  headers = [
    'rw-arena',
    'rw-codec',
    'rw-descriptor',
    'rw-error',
    'rw-put',
    'rw-service',
    'rw-version',
    'rw-writer',
    'wire',
  ]
  foreach name : headers + (has_rpc ? ['rpc', 'rw-rpc'] : [])
    install_headers(f'include/recwire/@name@.h', subdir: 'recwire')
  endforeach
  install_man('docs/man/recwire-gen.1')
  summary('librecwire-rpc and recwire-gen call (they need zlib, http-parser, libevent and OpenSSL)', has_rpc)
  subdir_done()
endif

subdir('idl')
subdir('kernels')
subdir('runtime')
subdir('runtime/shard')
subdir('runtime/bridge')
subdir('runtime/onnx')
subdir('cli')
subdir('docs/man')

# A header is installed only with its library.
unbuilt_headers = has_mpi ? [] : ['rw-mpi.h']
if not c_glib_dep.found()
  unbuilt_headers += [
    'rw-thrift-bridge.h',
    'rw-thrift-buffer.h',
    'rw-thrift-protocol.h',
    'thrift.h',
  ]
endif
install_subdir(
  'include/recwire',
  exclude_files: unbuilt_headers,
  install_dir: get_option('includedir'),
)

is_developed = (get_option('tests') or get_option('benchmarks')) and not meson.is_cross_build()
if get_option('python') or is_developed
  subdir('python')
endif
if get_option('tests')
  subdir('examples')
  subdir('tests')
  if has_cuda
    subdir('bench/gpu') # it travels with the CUDA tests
  endif
endif
if get_option('fuzzers') or (get_option('tests') and not meson.is_cross_build())
  subdir('tests/fuzz')
endif
if get_option('benchmarks')
  subdir('bench')
endif
