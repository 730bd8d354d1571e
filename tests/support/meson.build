test_support_dep = declare_dependency(
  link_with: static_library(
    'test-support',
    'rw-test.c',
    include_directories: private_inc,
    dependencies: [cunit_dep, glib_dep],
  ),
  include_directories: private_inc,
  dependencies: [cunit_dep, glib_dep, math_dep],
)

# Debian's python3-thrift imports only under Debian's own interpreter.
test_python = find_program('/usr/bin/python3', 'python3')
pytest_args = ['-m', 'pytest', '-q', '-rs', '-p', 'no:cacheprovider']

test_env = {
  'G_DEBUG': 'fatal-warnings',
  'G_SLICE': 'always-malloc',
  'PYTHONDONTWRITEBYTECODE': '1',
  'RECWIRE_BUILD_DIR': meson.project_build_root(),
  'RECWIRE_SANITIZE': get_option('b_sanitize'),
  'RECWIRE_SOURCE_DIR': meson.project_source_root(),
}
