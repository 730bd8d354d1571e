# Private to the project. Each program also links `wire_dep`, or a library that brings it.
program_dep = declare_dependency(
  link_with: static_library(
    'program',
    'rw-input.c',
    'rw-output-file.c',
    'rw-program.c',
    'rw-terminal.c',
    dependencies: text_dep,
  ),
  dependencies: text_dep,
)
