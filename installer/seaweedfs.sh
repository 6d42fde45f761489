#!/usr/bin/env bash
# Fetches the S3 server that one suite of tests starts. Debian has none, so without micromamba that suite skips.
set -euo pipefail

folder=${XDG_CACHE_HOME:-$HOME/.cache}/headrace/seaweedfs
[ ! -x "$folder/bin/weed" ] || exit 0
if ! command -v micromamba >/dev/null; then
  echo "micromamba is not installed, so the tests against SeaweedFS will be skipped." >&2
  exit 0
fi
micromamba create --yes --quiet --prefix "$folder" --channel conda-forge seaweedfs=4.18
