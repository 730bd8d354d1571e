# Each page's COMMANDS section is its program's --help: `./dev refresh-goldens` rewrites it. They are
# committed, so that a build needs no tool for them and a cross build need not run its programs.
install_man('recwire.1', 'recwire-gen.1', has_mpi ? 'recwire-mpi.1' : [])
