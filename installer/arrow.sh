#!/usr/bin/env bash
# Fetches Apache Arrow, which reads Parquet and which Debian 12 lacks. Its makers' pyarrow wheel carries the C++
# libraries and headers. The next build finds it.
set -euo pipefail

version=$(cat "$(dirname "$0")/arrow_version.txt")
target=${XDG_CACHE_HOME:-$HOME/.cache}/headrace/arrow-$version
[ ! -d "$target" ] || exit 0

echo "Installing Apache Arrow $version in $target"
mkdir -p "$(dirname "$target")"
staging=$(mktemp -d "$target.XXXXXX")
trap 'rm -rf "$staging"' EXIT
PIP_ROOT_USER_ACTION=ignore /usr/bin/python3 -m pip install --quiet --disable-pip-version-check --no-deps \
  --no-compile --only-binary :all: --target "$staging/wheel" "pyarrow==$version"
# A folder that exists is complete. Another run may have got there first.
mv -T "$staging/wheel" "$target" || [ -d "$target" ]
