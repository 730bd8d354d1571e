# Only nvcc's fatbin needs the toolkit. Without it, the runtime finds no kernels and says so.
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))
has_cuda = nvcc.found()
cuda_sources = []
cuda_args = []

if has_cuda
  nvcc_release = run_command(nvcc, '--version', check: true).stdout().split('release ')[1]
  nvcc_release = nvcc_release.split(',')[0]
  nvcc_trial = run_command(nvcc, '-v', '-E', '-x', 'cu', '/dev/null', '-o', '/dev/null', check: false)
  has_cuda = get_option('cuda').require(
    nvcc_release.version_compare('>= 12.8'),
    error_message: 'sm_100 and sm_120 need nvcc 12.8 or newer',
  ).require(
    nvcc_trial.returncode() == 0,
    error_message: 'nvcc cannot work with this C++ compiler: ' + nvcc_trial.stderr(),
  ).allowed()
endif
summary('CUDA back end', has_cuda, bool_yn: true)

if has_cuda
  embed_fatbin = [find_program('python3'), files('embed_fatbin.py')]
  # Each is compiled from PTX of its own. The oldest PTX is kept, for the GPUs that none of them fits.
  cuda_targets = ['-gencode=arch=compute_75,code=compute_75']
  foreach target : get_option('gpu_targets')
    cuda_targets += '-gencode=arch=compute_@0@,code=sm_@0@'.format(target)
  endforeach
  cuda_args = ['-DRW_CUDA_MAJOR=' + nvcc_release.split('.')[0]]

  # For the tests, which call the driver through cuda.h.
  nvcc_includes = nvcc_trial.stderr().split('INCLUDES="-I')
  cuda_headers_dep = declare_dependency(
    compile_args: nvcc_includes.length() > 1 ? '-isystem' + nvcc_includes[1].split('"')[0] : [],
  )

  cuda_sources = custom_target(
    'cuda-fatbin',
    input: 'rw-kernels.cu',
    output: 'rw-fatbin.c',
    depfile: 'rw-fatbin.d',
    command: [
      embed_fatbin, '@OUTPUT@', nvcc, '@INPUT@',
      '-std=c++17',
      '-I' + meson.project_source_root(),
      cuda_targets,
      '--threads=0',
      '-Xfatbin=-compress-all',
      '-fmad=false', # so that a GPU gives the bits that the emulation does
      '-Werror=all-warnings',
      '-MD', '-MF', '@DEPFILE@', '-MT', '@OUTPUT@',
    ],
  )
endif
