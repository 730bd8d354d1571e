# Releases of ONNX Runtime, its CMake install and conda-forge each put the header somewhere else.
ort_prefix = get_option('onnxruntime')
ort_args = []
has_onnx = false
foreach folder : get_option('onnx').disabled() ? [] : ['', 'onnxruntime', 'onnxruntime/core/session']
  ort_args = ['-isystem' + (ort_prefix != '' ? ort_prefix : '/usr') / 'include' / folder]
  has_onnx = cc.has_member(
    'struct OrtCustomOp',
    'KernelComputeV2',
    prefix: '#include <onnxruntime_c_api.h>',
    args: ort_args,
  )
  if has_onnx
    break
  endif
endforeach
get_option('onnx').require(
  has_onnx,
  error_message: 'no onnxruntime_c_api.h of release 1.16 or later; name its prefix with -Donnxruntime=',
)
if not has_onnx
  subdir_done()
endif

ort_header_dep = declare_dependency(compile_args: ort_args)

onnx_settings = {
  'link_whole': static_library(
    'recwire-onnx-objects',
    'rw-lookup-node.c',
    'rw-model-file.c',
    'rw-operator.c',
    'rw-settings.c',
    include_directories: private_inc,
    dependencies: [recwire_dep, cjson_dep, ort_header_dep],
    gnu_symbol_visibility: 'hidden',
  ),
  'dependencies': [recwire_dep, cjson_dep, threads_dep],
  'link_args': [stay_loaded, '-Wl,--version-script=' + meson.current_source_dir() / 'symbols.map'],
  'link_depends': files('symbols.map'),
}

# The Python package links its own, which pip installs in place of this one.
onnx_lib = shared_library(
  'recwire-onnx',
  kwargs: onnx_settings,
  install: not get_option('python'),
  install_rpath: get_option('default_library') == 'static' ? '' : library_rpath,
)
