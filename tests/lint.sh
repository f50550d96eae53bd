#!/usr/bin/env bash
# usage: tests/lint.sh [FILE...]
# Lints the given files, or all that git does not ignore. Every linter runs even if one fails.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
files=()
for file in "$@"; do
  files+=("$(realpath --canonicalize-existing --relative-to="$root" -- "$file")")
done
cd "$root"

hpc/setup.sh --tests --lint
PATH=$root/.linters/bin:$PATH
if (($# == 0)); then
  listed=$(git -c core.quotePath=false ls-files --cached --others --exclude-standard)
  while read -r file; do
    if [[ -f $file ]]; then files+=("$file"); fi
  done <<<"$listed"
fi

cpp=() shell=() python=() typed_python=() page=()
for file in "${files[@]}"; do
  case $file in
    *.cpp | *.h) cpp+=("$file") ;;
    *.sh | *.sbatch | .ci/run) shell+=("$file") ;;
    *.ts | *.css) page+=("$file") ;;
    *_test.py) python+=("$file") ;;
    *.py | *.pyi) python+=("$file") typed_python+=("$file") ;;
  esac
done

failed=()
lint() {
  echo "== $1"
  "${@:2}" || failed+=("$1")
}

# Two types of one name in quern::detail link without a word, and then share their inline members.
types_are_distinct() {
  ! grep -rhoP '^(class|struct|enum class) \K\w+\b(?!::)(?=.*\{)' --include='*.h' framework io |
    sort | uniq --repeated | grep .
}

# Only the command knows flags; the libraries name an option with `setting`. A launcher's may stay.
libraries_name_no_flags() {
  ! grep -rnP '^(?:[^"/]|/(?!/)|"(?:[^"\\]|\\.)*")*"(?:[^"\\]|\\.)*--[a-z]{2}' \
    --include='*.h' --include='*.cpp' framework io jobs/{stocks,catalog,python} |
    grep -vE '(srun|mpirun) --|"(fc-list|gnuplot)", "--'
}

if ((${#shell[@]} > 0)); then
  lint shellcheck shellcheck "${shell[@]}"
fi
if ((${#python[@]} > 0)); then
  lint "ruff check" ruff check --quiet "${python[@]}"
  lint "ruff format" ruff format --quiet --diff "${python[@]}"
fi
if ((${#typed_python[@]} > 0)); then
  lint mypy mypy --no-error-summary "${typed_python[@]}"
fi
if ((${#page[@]} > 0)); then
  lint biome node_modules/.bin/biome ci --error-on-warnings --colors=off "${page[@]}"
  lint tsc node_modules/.bin/tsc
fi
if ((${#cpp[@]} > 0)); then
  lint "type names" types_are_distinct
  lint "flag names" libraries_name_no_flags
  lint clang-format clang-format --dry-run --Werror "${cpp[@]}"
  cmake --preset release -B build/lint --log-level=WARNING -DQUERN_WITH_PYTHON=ON \
    -DPython_EXECUTABLE="$root/.peers/bin/python" >/dev/null
  lint clang-tidy python3 tests/support/tidy.py build/lint "${cpp[@]}"
fi

if ((${#failed[@]} > 0)); then
  printf 'tests/lint.sh: %s failed\n' "${failed[@]}" >&2
  exit 1
fi
echo "All linters passed."
