mpi_c_dep = dependency('mpi', language: 'c', required: get_option('mpi'), include_type: 'system')
has_mpi = mpi_c_dep.found()
if not has_mpi
  subdir_done()
endif

mpi_lib = library(
  'recwire-mpi',
  'rw-mpi-wait.c',
  'rw-mpi.c',
  include_directories: private_inc,
  dependencies: [recwire_dep, mpi_c_dep],
  kwargs: library_settings,
  install_rpath: library_rpath,
)

mpi_dep = declare_dependency(link_with: mpi_lib, dependencies: [recwire_dep, mpi_c_dep])

pkgconfig.generate(
  mpi_lib,
  description: 'Sharded forward for recwire models, over MPI',
  requires: recwire_lib,
  libraries: mpi_c_dep,
)
