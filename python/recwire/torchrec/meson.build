sources = files(
  '__init__.py',
  '_bags.py',
  '_configs.py',
  '_discover.py',
  '_given.py',
  '_judge.py',
  '_live.py',
  '_plain.py',
  '_restore.py',
  '_sample.py',
  '_serializer.py',
  '_subject.py',
)
foreach source : sources
  python_package += fs.copyfile(source)
endforeach
if get_option('python')
  python.install_sources(sources, subdir: 'recwire/torchrec')
endif
