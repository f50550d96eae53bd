#!/usr/bin/env bash
# Builds the command with neither MPI nor HDF5, and checks its jobs and its refusals.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# CMake is kept from finding either, as on a machine that has none.
cmake --preset release -B build/minimal --log-level=ERROR -DBUILD_TESTING=OFF \
  -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS=-O0 -DQUERN_DATABASES= -DQUERN_WITH_WEB=OFF \
  -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON -DCMAKE_DISABLE_FIND_PACKAGE_HDF5=ON
cmake --build build/minimal --target quern --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-2}"
QUERN=$PWD/build/minimal/quern PYTHONPATH=tests python3 -B -m unittest --verbose minimal.checks
