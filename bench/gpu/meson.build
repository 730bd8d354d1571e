shared_module('gpu-bench', 'shim.c', name_prefix: '', dependencies: recwire_dep)
