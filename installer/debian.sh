#!/usr/bin/env bash
# Installs what is missing, and builds the two Debian packages in dist/.
set -euo pipefail
# shellcheck source=installer/common.sh
source "$(dirname "$0")/common.sh"

install_packages build designer package
"$root/installer/arrow.sh"
configure -DHEADRACE_TESTS="$([ -d "$build/tests" ] && echo ON || echo OFF)"
compile all
cpack --config "$build/CPackConfig.cmake" -B "$build/packages"
mkdir -p "$root/dist"
cp "$build"/packages/*.deb "$root/dist"
