if get_option('thrift').disabled()
  warning('-Dthrift=disabled leaves out the bridge\'s tests and the cross-language ones')
  subdir_done()
endif
assert(c_glib_dep.found(), 'The tests need Apache Thrift\'s c_glib, or -Dthrift=disabled')

add_languages('cpp', native: false)
apache_thrift = find_program('thrift')
interop_idl = {
  'common': files('../codegen/common.thrift'),
  'everything': files('../codegen/everything.thrift'),
  'evolution': files('evolution.thrift'),
  'envelope': files('../../idl/envelope.thrift'),
  'modules': files('../../idl/modules.thrift'),
  'vault': files('vault.thrift'),
}
interop_idl_files = []
foreach name, idl : interop_idl
  interop_idl_files += idl
endforeach

# recwire

interop_sources = []
interop_headers = []
foreach name : ['common', 'everything', 'evolution', 'envelope', 'vault']
  generated = custom_target(
    input: interop_idl[name],
    output: [name + '.rw.c', name + '.rw.h'],
    command: [recwire_gen, 'c', '@INPUT@', '-o', '@OUTDIR@'],
    depend_files: interop_idl_files,
  )
  interop_sources += generated[0]
  interop_headers += generated[1]
endforeach

recwire_cases_dep = declare_dependency(
  link_with: static_library(
    'recwire-cases',
    'equal.c',
    'recwire-cases.c',
    interop_sources,
    interop_headers,
    include_directories: private_inc,
    dependencies: recwire_dep,
  ),
  sources: interop_headers,
  include_directories: [private_inc, include_directories('.', is_system: true)],
  dependencies: recwire_dep,
)

peers = [
  executable('peer-recwire', 'peer-main.c', 'peer-recwire.c', dependencies: recwire_cases_dep),
  executable('vault-recwire', 'vault-recwire.c', dependencies: [recwire_cases_dep, rpc_dep]),
]

# Apache's generated code is not held to our warnings, and leaks under the sanitizers.
peer_options = ['optimization=0', 'debug=false', 'b_sanitize=none']
apache_generate = [apache_thrift, '-nowarn', '-out', '@OUTDIR@', '--gen']

# c_glib

c_glib_idl = {}
foreach name : ['common', 'everything']
  c_glib_idl += {
    name: custom_target(
      input: ['for-c-glib.sed', interop_idl[name]],
      output: name + '.thrift',
      command: [find_program('sed'), '-f', '@INPUT@'],
      capture: true,
    ),
  }
endforeach

c_glib_sources = []
c_glib_headers = []
foreach name, prefix : {
  'common': 'apache',
  'everything': 'apache',
  'evolution': 'evolution',
  'envelope': 'recwire',
  'modules': 'recwire',
}
  stem = prefix + '_' + name + '_types'
  generated = custom_target(
    input: c_glib_idl.get(name, interop_idl[name]),
    output: [stem + '.c', stem + '.h'],
    command: [apache_generate, 'c_glib', '@INPUT@'],
    depends: c_glib_idl['common'],
  )
  c_glib_sources += generated[0]
  c_glib_headers += generated[1]
endforeach

c_glib_generated_dep = declare_dependency(
  link_with: static_library(
    'c-glib-generated',
    c_glib_sources,
    c_glib_headers,
    c_args: '-w',
    dependencies: c_glib_dep,
    override_options: peer_options,
  ),
  sources: c_glib_headers,
  include_directories: [private_inc, include_directories('.', is_system: true)],
  dependencies: c_glib_dep,
)

c_glib_cases_dep = declare_dependency(
  link_with: static_library(
    'c-glib-cases',
    'c-glib-cases.c',
    'c-glib-everything.c',
    'c-glib-evolution.c',
    'c-glib-modules.c',
    dependencies: c_glib_generated_dep,
    override_options: peer_options,
  ),
  dependencies: c_glib_generated_dep,
)

peers += executable(
  'peer-c-glib',
  'peer-c-glib.c',
  'peer-main.c',
  include_directories: public_inc,
  dependencies: c_glib_cases_dep,
  override_options: peer_options,
)

# C++

cpp_sources = []
cpp_headers = []
cpp_services = {'common': ['Health.cpp', 'Health.h'], 'vault': ['Vault.cpp', 'Vault.h']}
foreach name, idl : interop_idl
  generated = custom_target(
    input: idl,
    output: [name + '_types.cpp', name + '_types.h'] + cpp_services.get(name, []),
    command: [apache_generate, 'cpp:no_skeleton', '@INPUT@'],
    depend_files: interop_idl_files,
  )
  foreach i : range(0, generated.to_list().length(), 2)
    cpp_sources += generated[i]
    cpp_headers += generated[i + 1]
  endforeach
endforeach

apache_cpp_deps = [
  dependency('thrift', include_type: 'system'),
  dependency('thrift-z', include_type: 'system'),
  threads_dep,
]
cpp_generated_lib = static_library(
  'cpp-generated',
  cpp_sources,
  cpp_headers,
  cpp_args: '-w',
  dependencies: apache_cpp_deps,
  override_options: peer_options,
)

foreach name : ['peer-cpp', 'vault-cpp']
  peers += executable(
    name,
    name + '.cc',
    cpp_headers,
    link_with: cpp_generated_lib,
    include_directories: include_directories('.', is_system: true),
    dependencies: apache_cpp_deps,
    override_options: peer_options + ['cpp_std=c++17'],
  )
endforeach

# Java

peers += custom_target(
  input: interop_idl_files,
  output: 'peer.jar',
  command: [find_program('java/build.sh'), '@OUTPUT@', '@INPUT@'],
  depend_files: ['java/Cases.java', 'java/Peer.java', 'java/VaultPeer.java'],
  build_by_default: true,
)

test(
  'interop',
  test_python,
  args: [pytest_args, meson.current_source_dir()],
  depends: [peers, recwire_gen],
  env: test_env,
  timeout: 120,
)
