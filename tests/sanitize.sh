#!/usr/bin/env bash
# usage: tests/sanitize.sh [threads] [CTEST ARGUMENTS...]
# Builds and runs the tests under AddressSanitizer and UndefinedBehaviorSanitizer; or, with
# `threads`, those that run many threads under ThreadSanitizer.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

preset=sanitize
if [[ ${1:-} == threads ]]; then
  shift
  preset=sanitize-threads
  # With g++'s OpenMP, ThreadSanitizer sees no barrier and reports races that are none.
  hpc/setup.sh --tests --fuzz
  export CC=$PWD/.linters/bin/clang CXX=$PWD/.linters/bin/clang++
  # Archer tells it of the barriers of clang's OpenMP, which looks for it in the wrong folder.
  OMP_TOOL_LIBRARIES=$(realpath -e "$("$CXX" -print-resource-dir)/../../libarcher.so")
  export OMP_TOOL_LIBRARIES
fi
hpc/setup.sh --tests
cmake --preset "$preset" --log-level=WARNING
cmake --build --preset "$preset" --parallel "$(OMP_NUM_THREADS='' nproc)"
ctest --preset "$preset" "$@"
