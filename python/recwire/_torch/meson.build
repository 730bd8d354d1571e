sources = files(
  '__init__.py',
  'checkpoint.py',
  'graph.py',
  'omissions.py',
  'program.py',
  'saved.py',
  'stored.py',
)
foreach source : sources
  python_package += fs.copyfile(source)
endforeach
if get_option('python')
  python.install_sources(sources, subdir: 'recwire/_torch')
endif
