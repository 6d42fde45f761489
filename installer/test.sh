#!/usr/bin/env bash
# Installs what is missing, builds Headrace and runs its tests. Arguments go to ctest, as in `-R nodes`.
# With --all first, it also runs the Python tests that need PyTorch, TensorFlow, JAX or Ray, or build a wheel.
set -euo pipefail
# shellcheck source=installer/common.sh
source "$(dirname "$0")/common.sh"

all=false
if [ "${1:-}" = --all ]; then
  all=true
  shift
fi

install_packages build designer python test
"$root/installer/arrow.sh"
"$root/installer/seaweedfs.sh"
configure -DHEADRACE_TESTS=ON -DHEADRACE_WERROR="${HEADRACE_WERROR:-OFF}"
compile all
ctest --test-dir "$build" --output-on-failure --no-tests=error -j "$(nproc)" "$@"

if $all; then
  python=$("$root/installer/frameworks.sh")
  "$python" -m pytest "$root/tests/python" --frameworks
fi
