#!/usr/bin/env bash
# usage: tests/fuzz/run.sh TARGET [SECONDS]
# Fuzzes tests/fuzz/TARGET_fuzz.cpp under AddressSanitizer and UndefinedBehaviorSanitizer, for 10
# minutes by default. The inputs that it learns, and any finding, stay in build-fuzz.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
target=${1:?name a target: csv, json, parquet, values, expression, sql, format_file or bloomberg}

hpc/setup.sh --tests --fuzz
CC=$PWD/.linters/bin/clang CXX=$PWD/.linters/bin/clang++ cmake --preset fuzz --log-level=WARNING
cmake --build build-fuzz --target "${target}_fuzz"
mkdir -p "build-fuzz/corpus/$target"
"build-fuzz/tests/${target}_fuzz" -max_total_time="${2:-600}" -max_len=2048 -timeout=25 \
  -artifact_prefix="build-fuzz/$target-" "build-fuzz/corpus/$target" "tests/fuzz/corpus/$target"
