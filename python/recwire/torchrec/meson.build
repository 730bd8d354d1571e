sources = files(
  '__init__.py',
  '_bags.py',
  '_build.py',
  '_caller.py',
  '_configs.py',
  '_describe.py',
  '_discover.py',
  '_forward_probes.py',
  '_given.py',
  '_id_maps.py',
  '_judge.py',
  '_live.py',
  '_load.py',
  '_managed.py',
  '_plain.py',
  '_regroups.py',
  '_restore.py',
  '_sample.py',
  '_serializer.py',
  '_stand_ins.py',
  '_subject.py',
  '_tracked.py',
)
foreach source : sources
  python_package += fs.copyfile(source)
endforeach
if get_option('python')
  python.install_sources(sources, subdir: 'recwire/torchrec')
endif
