#!/usr/bin/env bash
# Installs what quern needs and this Debian or Ubuntu machine lacks.
set -euo pipefail

build_packages=(
  g++ cmake ninja-build ccache pkg-config
  libopenmpi-dev openmpi-bin
  libcli11-dev libedit-dev libfast-float-dev libfmt-dev libhwy-dev libtomlplusplus-dev
  libabsl-dev libre2-dev tzdata
  libdeflate-dev libisal-dev libxxhash-dev libzstd-dev
  libarchive-dev libbrotli-dev liblz4-dev libsimdjson-dev libthrift-dev libboost-dev
  gnuplot-nox fontconfig fonts-dejavu-core fonts-wqy-microhei
  libhdf5-openmpi-dev nlohmann-json3-dev
  libsqlite3-dev libmariadb-dev unixodbc-dev
  libcpp-httplib-dev libssl-dev esbuild
)
test_packages=(
  libgtest-dev libmpfr-dev libsnappy-dev python3 python3-dev python3-h5py python3-mpi4py zstd
  sqlite3 mariadb-server-core mariadb-client-core libsqliteodbc odbc-mariadb
  postgresql odbc-postgresql
  libsimgrid-dev libjemalloc2 iproute2 munge slurmctld slurmd slurm-client slurm-wlm-plugins dpkg-dev file
  chromium
)
# `install_linters` adds clang-format, clang-tidy and the OpenMP header that goes with them.
lint_packages=(git python3 shellcheck)
python_linters=(ruff==0.16.9 mypy==2.3.0 numpy pytest==9.1.1)
# The tests build the Python package with these, and hold it and Parquet files to them.
python_peers=(pyarrow==25.0.0 polars==1.44.2 duckdb==1.5.1 pandas==3.0.6 ipykernel==7.4.0
  pybind11==3.1.0 pytest==9.1.1)

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
linters=$root/.linters

usage() {
  cat <<'END'
usage: hpc/setup.sh [--tests] [--lint] [--fuzz] [--list]
With no option, installs what a build needs.
  --tests  also what the tests need, of which Python's packages go to .peers and npm's to node_modules
  --lint   also the linters, which it gathers in the folder .linters
  --fuzz   also those, and clang with libFuzzer
  --list   only prints the packages
END
}

fail() {
  printf 'hpc/setup.sh: %s\n' "$1" >&2
  printf '  %s\n' "${@:2}" >&2
  exit 1
}

is_installed() {
  dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -x installed >/dev/null
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# sudo may ask for a password only where someone can type it.
may_install() {
  ((EUID == 0)) || sudo -n true 2>/dev/null || { [[ -t 0 ]] && type -P sudo >/dev/null && sudo -v; }
}

apt_get() {
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@"
}

install_missing() {
  local package missing=()
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  local by_hand="apt-get update && apt-get install ${missing[*]}"
  may_install || fail "packages are missing, and this user may not install them" \
    "ask an administrator to run: $by_hand"
  echo "Installing ${missing[*]}"
  apt_get update || true # One broken source need not keep the others from serving.
  apt_get install --yes --no-install-recommends "${missing[@]}" ||
    fail "apt could not install the missing packages" \
      "quern needs Debian 12, Ubuntu 24.04 or newer; to see why, run as root: $by_hand"
}

# Prints the first of the given versions of LLVM that apt has.
choose_llvm() {
  local version
  for version in "$@"; do
    if is_installed "clang-tidy-$version" ||
      apt-cache show "clang-tidy-$version" 2>/dev/null | grep '^Filename:' >/dev/null; then
      echo "$version"
      return
    fi
  done
  return 1
}

# Makes a folder of Python packages that Debian 12 lacks. A machine with micromamba may well reach no
# other index than conda-forge. Its Python is of the system's version, so one module serves both.
install_python() {
  local folder=$1 wanted=("${@:2}")
  [[ $(cat "$folder/versions" 2>/dev/null) != "${wanted[*]}" ]] || return 0
  rm -rf "$folder"
  if type -P micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$folder" --channel conda-forge \
      "$(/usr/bin/python3 -c 'import sys; print("python=%d.%d" % sys.version_info[:2])')" \
      "${wanted[@]/#duckdb/python-duckdb}"
  else
    install_missing python3-venv
    /usr/bin/python3 -m venv "$folder"
    "$folder/bin/pip" install --quiet "${wanted[@]}"
  fi
  echo "${wanted[*]}" >"$folder/versions"
}

# For the page's tests and linters. A Node.js from elsewhere would clash with Debian's.
install_node_packages() {
  type -P npm >/dev/null || install_missing nodejs npm
  if ! cmp -s "$root/package-lock.json" "$root/node_modules/installed.json"; then
    (cd "$root" && npm ci --no-audit --no-fund --ignore-scripts --loglevel=error)
    cp "$root/package-lock.json" "$root/node_modules/installed.json"
  fi
}

# Versions of clang-format differ in their layout, so take the oldest. Of the rest take the newest:
# clang-tidy 22 skips the system's headers, which makes it four times as fast.
install_linters() {
  local formatter llvm
  if ! choose_llvm 22 >/dev/null && may_install; then apt_get update || true; fi
  formatter=$(choose_llvm {16..22}) ||
    fail "apt offers no clang-tidy 16 or newer" "run as root: apt-get update"
  llvm=$(choose_llvm {22..16})
  install_missing "clang-format-$formatter" "clang-tidy-$llvm" "libomp-$llvm-dev"
  install_python "$linters" "${python_linters[@]}"
  ln -sf "/usr/bin/clang-format-$formatter" "$linters/bin/clang-format"
  ln -sf "/usr/bin/clang-tidy-$llvm" "$linters/bin/clang-tidy"
  if $wants_fuzzer; then
    install_missing "clang-$llvm" "libclang-rt-$llvm-dev" "llvm-$llvm"
    ln -sf "/usr/bin/clang-$llvm" "$linters/bin/clang"
    ln -sf "/usr/bin/clang++-$llvm" "$linters/bin/clang++"
  fi
}

packages=("${build_packages[@]}")
wants_peers=false
wants_linters=false
wants_fuzzer=false
only_lists=false
for option in "$@"; do
  case $option in
    --tests) packages+=("${test_packages[@]}") wants_peers=true ;;
    --lint) packages+=("${lint_packages[@]}") wants_linters=true ;;
    --fuzz) packages+=("${lint_packages[@]}") wants_linters=true wants_fuzzer=true ;;
    --list) only_lists=true ;;
    --help) usage && exit ;;
    *) usage >&2 && exit 2 ;;
  esac
done

if $only_lists; then
  printf '%s\n' "${packages[@]}" | sort -u
elif ! type -P apt-get dpkg-query >/dev/null; then
  fail "this machine has no apt" "install the equivalents of these Debian packages: ${packages[*]}"
else
  install_missing "${packages[@]}"
  if $wants_peers; then install_python "$root/.peers" "${python_peers[@]}"; fi
  if $wants_peers || $wants_linters; then install_node_packages; fi
  if $wants_linters; then install_linters; fi
fi
