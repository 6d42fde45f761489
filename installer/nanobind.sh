#!/usr/bin/env bash
# Fetches nanobind, which Debian 12 lacks, unless it is already there, and prints its folder. CMake runs this.
set -euo pipefail
# shellcheck source=installer/common.sh
source "$(dirname "$0")/common.sh"

version=3.1.0
folder=${XDG_CACHE_HOME:-$HOME/.cache}/headrace/nanobind-$version
unpack_wheel "nanobind==$version" "$folder" >&2
echo "$folder"
