tensor_sources = files(
  'rw-integers.c',
  'rw-keyed-tensor.c',
  'rw-keys.c',
  'rw-kjt-bags.c',
  'rw-kjt-check.c',
  'rw-kjt-copy.c',
  'rw-kjt-json.c',
  'rw-kjt.c',
  'rw-mover.c',
  'rw-permute.c',
  'rw-regroup.c',
  'rw-tensor.c',
)
