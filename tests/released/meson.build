format_env = test_env + {
  'PYTHONPATH': meson.project_source_root() / 'tests' / 'cli',
  'RECWIRE_HAS_THRIFT': c_glib_dep.found().to_string(),
}

foreach name : ['stored', 'later']
  test(
    'released-@0@-files'.format(name),
    test_python,
    args: pytest_args + files('test_@0@_files.py'.format(name)),
    env: format_env,
    depends: recwire_cli,
    timeout: 180,
  )
endforeach
