if not c_glib_dep.found()
  subdir_done()
endif

bridge_test_deps = [thrift_dep, wire_test_dep, recwire_cases_dep, c_glib_cases_dep]
bridge_checks = static_library('bridge-checks', 'bridge-checks.c', dependencies: bridge_test_deps)

foreach name : ['apache-code', 'bridge', 'buffer', 'hostile', 'protocol']
  test(
    'thrift-' + name,
    executable(
      'test-' + name,
      'test-' + name + '.c',
      link_with: bridge_checks,
      dependencies: bridge_test_deps,
    ),
    # Apache's generated code leaks the element that it was reading when an error comes.
    env: test_env + (name == 'apache-code' ? {'ASAN_OPTIONS': 'detect_leaks=0'} : {}),
  )
endforeach
