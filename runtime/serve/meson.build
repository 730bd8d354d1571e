# The lookup service and its client. They go into librecwire-thrift; the tests and the fuzzer link
# `session_dep`, to answer frames with no socket.
if not c_glib_dep.found()
  subdir_done()
endif

gio_dep = dependency('gio-2.0', include_type: 'system')

lookup_idl = custom_target(
  'lookup-idl',
  input: lookup_idl_file,
  output: ['lookup.rw.h', 'lookup.rw.c'],
  depfile: 'lookup.rw.d',
  command: [recwire_gen, 'c', '@INPUT@', '-o', '@OUTDIR@', '--depfile', '@DEPFILE@'],
)

session_sources = files(
  'rw-host.c',
  'rw-packed-batch.c',
  'rw-pooling.c',
  'rw-served-model.c',
  'rw-session.c',
)
socket_sources = files(
  'rw-address.c',
  'rw-channel.c',
  'rw-client.c',
  'rw-connection.c',
  'rw-line.c',
  'rw-listener.c',
  'rw-remote-model.c',
  'rw-server.c',
)

serve_deps = [recwire_dep, text_dep, c_glib_dep, threads_dep]
session_dep = declare_dependency(
  link_with: static_library(
    'recwire-session',
    session_sources,
    lookup_idl,
    dependencies: serve_deps,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
  sources: lookup_idl[0],
  include_directories: '.',
  dependencies: serve_deps,
)
