gpu_sources = files(
  'rw-driver.c',
  'rw-gpu-launches.c',
  'rw-gpu-memory.c',
  'rw-gpu-tables.c',
  'rw-gpu.c',
)
