python_test_env = test_env + {'PYTHONPATH': python_path}
if get_option('b_sanitize').contains('address')
  # The interpreter is not instrumented, and leaves its own memory for the exit to free.
  # NumPy throws C++ exceptions, which the sanitizer can follow only if libstdc++ is loaded with it.
  preloads = []
  foreach name : ['libasan.so', 'libstdc++.so']
    preloads += run_command(cc.cmd_array(), '-print-file-name=' + name, check: true).stdout().strip()
  endforeach
  python_test_env += {
    'ASAN_OPTIONS': 'detect_leaks=0:allocator_may_return_null=1',
    'LD_PRELOAD': ' '.join(preloads),
    'PYTHONMALLOC': 'malloc',
  }
endif

test(
  'python',
  python,
  args: [pytest_args, meson.current_source_dir()],
  env: python_test_env,
  depends: [python_package, recwire_cli],
  timeout: 120,
)
