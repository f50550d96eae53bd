# The command and the Python package, for conda:
#   rattler-build build --recipe hpc/conda --output-dir build-conda
#   micromamba create -n quern -c ./build-conda -c conda-forge quern
# variants.yaml chooses the Python and the MPI.
package:
  name: quern
  version: 0.1.0

source:
  path: ../..

build:
  script: CMAKE_GENERATOR=Ninja $PYTHON -m pip install . --no-build-isolation --no-deps --no-index --verbose

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - cmake
    - esbuild
    - ninja
    - pkg-config
  host:
    - python
    - pip
    - pybind11
    - scikit-build-core
    - ${{ mpi }}
    - libgomp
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
    - tomlplusplus
    - xxhash
    - zstd
    - libsqlite
    - mariadb-connector-c
    - unixodbc
  run:
    - python
    - numpy

tests:
  - script:
      - quern generate prices -o prices.csv
      - python -c "import quern; quern.stocks.yearly('prices.csv').show()"

about:
  summary: MapReduce, SQL and stock analysis over huge files, on threads and on MPI ranks
  license: MIT
  license_file: LICENSE
