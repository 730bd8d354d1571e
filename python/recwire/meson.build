python_package += python.extension_module(
  '_native',
  native_sources,
  dependencies: [recwire_dep, python_dep],
  link_args: [stay_loaded, '-Wl,--exclude-libs,ALL'],
  gnu_symbol_visibility: 'hidden',
  subdir: 'recwire',
  install: get_option('python'),
)

if has_onnx
  python_package += shared_library(
    'recwire-onnx',
    kwargs: onnx_settings,
    install: get_option('python'),
    install_dir: python.get_install_dir() / 'recwire',
    install_tag: 'python-runtime',
  )
endif

sources = files(
  '__init__.py',
  '_arrow.py',
  '_bags.py',
  '_config.py',
  '_deltas.py',
  '_errors.py',
  '_export.py',
  '_gpu.py',
  '_gpu_memory.py',
  '_gpu_outputs.py',
  '_gpu_runner.py',
  '_model.py',
  '_native.pyi',
  '_options.py',
  '_permute.py',
  '_runner.py',
  '_spread.py',
  '_streams.py',
  '_tensors.py',
  '_weights.py',
  '_wiring.py',
  'py.typed',
)
foreach source : sources
  python_package += fs.copyfile(source)
endforeach
if get_option('python')
  python.install_sources(sources, subdir: 'recwire')
endif

subdir('_torch')
subdir('torchrec')
subdir('onnx')
