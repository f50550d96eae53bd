#!/usr/bin/env bash
# Builds build/quern. Arguments, such as -DBUILD_TESTING=OFF, go to CMake.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# A compiler takes up to 1 GiB, so a small machine runs fewer of them than it has cores.
jobs=$(awk -v cores="$(OMP_NUM_THREADS='' nproc)" '/^MemAvailable:/ {
  fit = int($2 / 2^20); print (fit < 1 ? 1 : fit < cores ? fit : cores) }' /proc/meminfo)

cmake --preset release --log-level=WARNING "$@"
cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$jobs}"
