#!/usr/bin/env bash
# Installs what is missing, builds, and runs every test. Arguments, such as -R unit, go to CTest.
# With QUERN_WARNINGS_AS_ERRORS=ON in the environment, a compiler warning fails the build.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

hpc/setup.sh --tests
hpc/build.sh -DBUILD_TESTING=ON -DQUERN_WITH_WEB=ON \
  -DQUERN_WITH_PYTHON=ON -DPython_EXECUTABLE="$PWD/.peers/bin/python" \
  -DQUERN_WARNINGS_AS_ERRORS="${QUERN_WARNINGS_AS_ERRORS:-OFF}"
ctest --test-dir build --output-on-failure --no-tests=error --parallel 2 "$@"
