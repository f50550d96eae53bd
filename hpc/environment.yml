# All that a build needs, without root:
#   micromamba create -f hpc/environment.yml && micromamba activate quern
#   cmake --preset release -B build-conda -DBUILD_TESTING=OFF -DCMAKE_INSTALL_PREFIX="$CONDA_PREFIX"
#   cmake --build build-conda --target install
# For MPICH, put mpich in the place of openmpi.
name: quern
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake
  - esbuild
  - ninja
  - pkg-config
  - openmpi
  - hdf5
  - brotli
  - cli11
  - cpp-httplib
  - openssl
  - fast_float
  - fmt
  - libabseil
  - isa-l
  - libarchive
  - libboost-headers
  - libdeflate
  - libedit
  - libhwy
  - libiconv
  - libthrift
  - lz4-c
  - nlohmann_json
  - re2
  - simdjson
  - snappy
  - tomlplusplus
  - xxhash
  - zstd
  - libsqlite
  - mariadb-connector-c
  - unixodbc
