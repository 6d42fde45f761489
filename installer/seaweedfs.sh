#!/usr/bin/env bash
# Fetches the S3 server that one suite of tests starts, and the later versions of libcurl that it is read with. Debian
# has neither, so without micromamba that suite skips.
set -euo pipefail

cache=${XDG_CACHE_HOME:-$HOME/.cache}/headrace
if ! command -v micromamba >/dev/null; then
  echo "micromamba is not installed, so the tests against SeaweedFS will be skipped." >&2
  exit 0
fi

fetch() {
  [ -e "$cache/$1/$2" ] || micromamba create --yes --quiet --prefix "$cache/$1" --channel conda-forge "$3"
}
fetch seaweedfs bin/weed seaweedfs=4.18
fetch libcurl-8.14 lib/libcurl.so.4 libcurl=8.14.1
fetch libcurl lib/libcurl.so.4 libcurl
