shared_module('lookup-bench', 'shim.c', name_prefix: '', dependencies: recwire_dep)
