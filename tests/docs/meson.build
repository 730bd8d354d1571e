test(
  'docs',
  test_python,
  args: pytest_args + files(
    'test_architecture_page.py',
    'test_configs.py',
    'test_includes.py',
    'test_limits_page.py',
    'test_links.py',
  ),
  env: test_env + {'PYTHONPATH': meson.project_source_root() / 'tests' / 'cli'},
  depends: recwire_cli,
)
