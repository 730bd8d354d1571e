sources = files(
  '__init__.py',
  '_api.py',
  '_arguments.py',
  '_check.py',
  '_export.py',
  '_fbgemm.py',
  '_feeds.py',
  '_folder.py',
  '_graph.py',
  '_intercept.py',
  '_lookup.py',
  '_other_batches.py',
  '_predictor.py',
  '_recurrent.py',
  '_rewrite.py',
  '_signature.py',
  '_strict.py',
  '_ties.py',
  '_trace.py',
)
foreach source : sources
  python_package += fs.copyfile(source)
endforeach
if get_option('python')
  python.install_sources(sources, subdir: 'recwire/onnx')
endif
