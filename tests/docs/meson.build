test(
  'docs',
  test_python,
  args: pytest_args + files('test_limits_page.py', 'test_links.py'),
  env: test_env,
)
