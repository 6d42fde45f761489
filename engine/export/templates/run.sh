#!/usr/bin/env bash
# Runs the pipeline on its own. Arguments go to `headrace run`; HEADRACE names that program if it is not on the PATH.
set -euo pipefail
# <options>
options=()
# </options>
exec "${HEADRACE:-headrace}" run "${options[@]}" "$@" -- "$(dirname -- "$0")/pipeline.yaml"
