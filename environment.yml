# Builds mpimeter without root:
#   micromamba create -f environment.yml && micromamba run -n mpimeter make install PREFIX=~/.local
name: mpimeter
channels:
  - conda-forge
dependencies:
  - gcc >=16
  - binutils
  - make
  - pkg-config
  - openmpi >=5
  - libhwloc
  - libxml2-devel  # hwloc.pc requires it
  - gsl
  - jansson
  - xxhash
  - libutf8proc
  - libsodium
  - openblas
  - msgpack-c
  - gnuplot
  # for the Python variants and the tests
  - gxx >=16
  - mpi4py
  - numpy
  - pandas
  - pystemmer
  - scikit-learn
  - pytest
  - pytest-xdist
  - hypothesis
  - cmocka
