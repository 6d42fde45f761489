#!/usr/bin/env bash
# Fetches Apache Arrow, which reads Parquet and which Debian 12 lacks. Its makers' pyarrow wheel carries the C++
# libraries and headers. The next build finds it.
set -euo pipefail
# shellcheck source=installer/common.sh
source "$(dirname "$0")/common.sh"

version=$(cat "$root/installer/arrow_version.txt")
unpack_wheel "pyarrow==$version" "${XDG_CACHE_HOME:-$HOME/.cache}/headrace/arrow-$version"
