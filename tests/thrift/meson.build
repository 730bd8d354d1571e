if not c_glib_dep.found()
  subdir_done()
endif

bridge_test_deps = [thrift_dep, wire_test_dep, recwire_cases_dep, c_glib_cases_dep]
bridge_checks = static_library('bridge-checks', 'bridge-checks.c', dependencies: bridge_test_deps)

apache_tests = ['apache-code', 'apache-stream', 'apache-transports']
foreach name : apache_tests + ['bridge', 'buffer', 'hostile', 'protocol']
  test(
    'thrift-' + name,
    executable(
      'test-' + name,
      'test-' + name + '.c',
      link_with: bridge_checks,
      dependencies: bridge_test_deps,
    ),
    # Apache's transports and generated structs leak: their finalizers do not chain up.
    env: test_env + (name in apache_tests ? {'ASAN_OPTIONS': 'detect_leaks=0'} : {}),
  )
endforeach
