# The Python package is the repository's root; its interfaces are under src.
build:
  base-paths: [.., src]
list:
  base-paths: [.., src]
test:
  base-paths: [.., src]
