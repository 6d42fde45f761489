#!/usr/bin/env bash
# Installs what is missing, builds Headrace and runs it.
#   installer/run.sh              the designer on an example; with no display, that example headless
#   installer/run.sh ARGUMENTS    the command line, as in `installer/run.sh run train.yaml`
set -euo pipefail
# shellcheck source=installer/common.sh
source "$(dirname "$0")/common.sh"

# Standard output is kept for Headrace's own.
{
  install_packages build designer
  "$root/installer/arrow.sh" || echo "Apache Arrow could not be fetched, so this build will not read Parquet."
  [ -f "$build/build.ninja" ] || configure -DHEADRACE_TESTS=OFF
  compile headrace headrace-designer
} >&2

example=$root/resources/examples/fashion_mnist.yaml
if [ $# -gt 0 ]; then
  exec "$build/bin/headrace" "$@"
elif [ -n "${DISPLAY:-}${WAYLAND_DISPLAY:-}" ]; then
  [ -f "$build/${example##*/}" ] || cp "$example" "$build" # so that Save does not change the checkout
  exec "$build/bin/headrace-designer" "$build/${example##*/}" --run
else
  echo "There is no display, so the example runs headless: headrace run $example" >&2
  exec "$build/bin/headrace" run "$example"
fi
