wrap_args = []
foreach name : [
  'XXH3_createState',
  'fallocate64',
  'fchmod',
  'fsync',
  'g_mapped_file_new_from_fd',
  'g_try_malloc',
  'g_try_malloc0',
  'g_try_malloc_n',
  'g_try_realloc',
  'g_try_realloc_n',
  'linkat',
  'mmap64',
  'open64',
  'posix_memalign',
  'pread64',
  'pthread_create',
  'pwrite64',
  'rename',
  'rw_arena_alloc',
]
  wrap_args += '-Wl,--wrap=' + name
endforeach

# It syncs thousands of files, which takes minutes on a disk.
in_memory = import('fs').is_dir('/dev/shm') ? {'TMPDIR': '/dev/shm'} : {}

# The linker redirects only the calls of objects that it is given, so the libraries come as those.
fault_tests = {
  'faults': {},
  'serve-faults': {'link_args': '-Wl,--wrap=rw_rpc_client_send,--wrap=rw_rpc_client_receive'},
}
if c_glib_dep.found()
  fault_tests += {
    'thrift-faults': {
      'objects': thrift_lib.extract_all_objects(recursive: true),
      'dependencies': c_glib_dep,
    },
  }
endif

foreach name, more : fault_tests
  test(
    name,
    executable(
      'test-' + name,
      'faults.c',
      'jobs.c',
      'test-' + name + '.c',
      idl_headers,
      objects: [
        recwire_lib.extract_all_objects(recursive: true),
        rpc_lib.extract_all_objects(recursive: false),
        wire_lib.extract_all_objects(recursive: true),
        more.get('objects', []),
      ],
      include_directories: idl_inc,
      link_args: [wrap_args, more.get('link_args', [])],
      dependencies: [
        codec_parts_dep,
        dependency('dl'),
        event_dep,
        http_parser_dep,
        kernels_dep,
        openssl_dep,
        test_support_dep,
        threads_dep,
        xxhash_dep,
        zlib_dep,
        more.get('dependencies', []),
      ],
    ),
    env: test_env + in_memory,
    suite: 'slow',
    timeout: 600,
  )
endforeach
