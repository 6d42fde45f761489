#!/usr/bin/env bash
# Installs what is missing, builds Headrace and runs its tests. Arguments go to ctest, as in `-R nodes`.
set -euo pipefail
# shellcheck source=installer/common.sh
source "$(dirname "$0")/common.sh"

install_packages build test
"$root/installer/arrow.sh"
"$root/installer/seaweedfs.sh"
configure -DHEADRACE_TESTS=ON -DHEADRACE_WERROR="${HEADRACE_WERROR:-OFF}"
compile all
ctest --test-dir "$build" --output-on-failure --no-tests=error -j "$(nproc)" "$@"
