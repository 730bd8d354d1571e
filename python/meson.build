# The package is also laid out in the build folder, so that PYTHONPATH=build/python imports it.
fs = import('fs')
python = import('python').find_installation(pure: false)
python_dep = python.dependency(include_type: 'system', required: false)
if not python_dep.found()
  error('recwire needs the headers of Python. On Debian or Ubuntu, run: apt-get install python3-dev')
endif

native_sources = files(
  'native/array.c',
  'native/arrow-column.c',
  'native/arrow-stream.c',
  'native/batch.c',
  'native/borrow.c',
  'native/context.c',
  'native/convert.c',
  'native/files.c',
  'native/gpu.c',
  'native/jagged.c',
  'native/model.c',
  'native/module.c',
  'native/permute.c',
  'native/pickle.c',
  'native/shard.c',
  'native/values.c',
)

python_path = meson.current_build_dir()
python_package = []
subdir('recwire')
