if has_mpi
  executable('bench-sharding', 'rank.c', dependencies: mpi_dep)
endif
