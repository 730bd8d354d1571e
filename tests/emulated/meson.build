# The command, built for another processor, against what TorchRec and FBGEMM gave on x86-64.
emulator = '\n'.join(meson.get_external_property('emulator', []))

foreach name : ['forward', 'quantise']
  test(
    'cli-' + name,
    test_python,
    args: [pytest_args, files('../cli/test_@0@.py'.format(name))],
    env: test_env + {'RECWIRE_EMULATOR': emulator},
    depends: recwire_cli,
  )
endforeach
