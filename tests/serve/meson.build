if not c_glib_dep.found()
  subdir_done()
endif

java_client = custom_target(
  output: 'client.jar',
  command: [find_program('../../examples/clients/build-java.sh'), '@OUTPUT@'],
  depend_files: files('../../examples/clients/Client.java'),
  depends: lookup_idl,
  build_by_default: true,
)

foreach name : ['limits', 'remote', 'service', 'signals']
  test(
    'serve-' + name,
    test_python,
    args: [pytest_args, files('test_@0@.py'.format(name))],
    env: test_env + {'PYTHONPATH': meson.project_source_root() / 'tests' / 'cli'},
    depends: [recwire_cli] + (name == 'service' ? [java_client] : []),
    timeout: 180,
  )
endforeach
