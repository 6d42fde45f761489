#!/usr/bin/env bash
# Installs what is missing, and builds the Python package's wheel in dist/, for the python3 that is on the PATH.
# With --packages it only installs what a build by pip needs.
set -euo pipefail
# shellcheck source=installer/common.sh
source "$(dirname "$0")/common.sh"

install_packages build python
[ "${1:-}" = --packages ] || python3 -m pip wheel --no-deps --wheel-dir "$root/dist" "$root" "$@"
