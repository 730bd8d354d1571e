# Each test runs on every back end that this build has.
modules_env = environment(test_env + {'PYTHONPATH': meson.project_source_root() / 'tests' / 'cli'})
modules_depends = [recwire_cli]
if is_variable('driver_double')
  modules_env.prepend('LD_LIBRARY_PATH', driver_double_folder)
  modules_env.set('RECWIRE_HAS_DOUBLE', '1')
  modules_depends += driver_double
endif
if has_mpi and get_option('b_sanitize') == 'none'
  modules_env.set('RECWIRE_HAS_MPI', '1')
  modules_depends += recwire_mpi_cli
endif

foreach name : ['back_ends', 'commands', 'id_maps']
  test(
    'modules-' + name.replace('_', '-'),
    test_python,
    args: pytest_args + files('test_@0@.py'.format(name)),
    env: modules_env,
    depends: modules_depends,
    suite: name == 'back_ends' ? 'slow' : [],
    timeout: 300,
  )
endforeach
