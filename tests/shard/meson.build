shard_env = test_env + {'PYTHONPATH': meson.project_source_root() / 'tests' / 'cli'}

test(
  'shard-planner',
  executable('test-planner', 'test-planner.c', dependencies: runtime_test_dep),
  env: shard_env,
  timeout: 120,
)
test(
  'shard-plan',
  test_python,
  args: pytest_args + files('test_plan.py'),
  env: shard_env,
  depends: recwire_cli,
  timeout: 120,
)

shell = find_program('sh')
if not has_mpi or get_option('b_sanitize').contains('thread')
  reason = has_mpi ? 'Open MPI is not built for ThreadSanitizer' : 'this build has no MPI'
  test('mpi', shell, args: ['-c', 'echo "SKIPPED mpi: @0@"; exit 77'.format(reason)])
  subdir_done()
endif

# Open MPI has no frame pointers, so only the slow unwinder can tell its leaks from ours.
shard_env += {
  'LSAN_OPTIONS': ':'.join(
    'fast_unwind_on_malloc=0',
    'print_suppressions=0',
    'suppressions=' + meson.current_source_dir() / 'open-mpi.supp',
  ),
  'ASAN_OPTIONS': 'allocator_may_return_null=1',
}

mpirun = find_program(meson.project_source_root() / 'tools' / 'mpirun-here.sh')
ranks_dep = declare_dependency(
  link_with: static_library('ranks', 'ranks.c', dependencies: [mpi_dep, runtime_test_dep]),
  dependencies: [mpi_dep, runtime_test_dep],
)

forward_ranks = get_option('b_sanitize') == 'none' ? [2, 3, 4] : [3]
foreach name, rank_counts : {'forward': forward_ranks, 'failures': [3]}
  program = executable('test-mpi-' + name, 'test-mpi-@0@.c'.format(name), dependencies: ranks_dep)
  foreach n_ranks : rank_counts
    test(
      'mpi-@0@-@1@'.format(name, n_ranks),
      mpirun,
      args: ['-n', n_ranks.to_string(), program],
      env: shard_env,
      timeout: 180,
    )
  endforeach
endforeach

test(
  'mpi-run',
  test_python,
  args: pytest_args + files('test_mpi_run.py'),
  env: shard_env,
  depends: [recwire_cli, recwire_mpi_cli],
  suite: 'slow',
  timeout: 180,
)

if not has_cuda
  reason = 'this build has no CUDA toolkit'
  test('mpi-gpus-3', shell, args: ['-c', 'echo "SKIPPED mpi-gpus: @0@"; exit 77'.format(reason)])
  subdir_done()
endif

gpu_env = environment(shard_env)
gpu_env.set('RECWIRE_DOUBLE_GPUS', 'H100,9.0,64;A100,8.0,64;Too old,7.0,64')
gpu_env.prepend('LD_LIBRARY_PATH', driver_double_folder)
program = executable(
  'test-mpi-gpus',
  'test-mpi-gpus.c',
  link_with: driver_double,
  dependencies: [ranks_dep, cuda_test_dep],
)
test('mpi-gpus-3', mpirun, args: ['-n', '3', program], env: gpu_env, timeout: 180)
