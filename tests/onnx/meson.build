if not has_onnx or get_option('onnx_python') == ''
  lack = has_onnx ? '-Donnx_python names no Python' : 'this build found no header of ONNX Runtime'
  test('onnx', find_program('sh'), args: ['-c', f'echo "SKIPPED tests/onnx: @lack@"; exit 77'])
  subdir_done()
endif

test(
  'onnx',
  find_program(get_option('onnx_python')),
  args: [pytest_args, meson.current_source_dir()],
  env: python_test_env,
  depends: python_package,
  timeout: 120,
)
