runtime_test_dep = declare_dependency(
  link_with: static_library(
    'test-models',
    'matrices.c',
    'models.c',
    'random-model.c',
    dependencies: [recwire_dep, test_support_dep],
  ),
  dependencies: [recwire_dep, test_support_dep, threads_dep, cjson_dep],
)

test(
  'runtime-select',
  executable(
    'test-select',
    'test-select.c',
    dependencies: [recwire_internals_dep, runtime_test_dep],
  ),
  env: test_env,
)

foreach name, extra_sources : {
  'archive': [],
  'deltas': [],
  'forward': [],
  'memory-limit': [meson.project_source_root() / 'runtime/base/rw-memory-limit.c'],
  'sample': [],
  'serializers': [],
  'threads': ['allocations.c'],
  'wiring': [],
  'work-split': [meson.project_source_root() / 'runtime/backend/rw-work-split.c'],
}
  test(
    'runtime-' + name,
    executable('test-' + name, 'test-' + name + '.c', extra_sources, dependencies: runtime_test_dep),
    env: test_env,
  )
endforeach
