#!/usr/bin/env bash
# The engine under sanitizers. It installs Clang, and builds in build-address or build-thread.
#
#   tests/sanitize.sh fuzz [SECONDS [TARGET...]]    each parser under libFuzzer, for ten minutes unless told
#   tests/sanitize.sh address|thread [RUNS]         random pipelines under stress, 10,000 unless told
set -euo pipefail
# shellcheck source=installer/common.sh
source "$(dirname "$0")/../installer/common.sh"

mode=${1:?choose fuzz, address or thread}
install_packages build designer python sanitize
build=$root/build-address
flags="-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS"
if [ "$mode" = thread ]; then
  build=$root/build-thread
  flags=-fsanitize=thread
fi
CC=clang-22 CXX=clang++-22 configure -DHEADRACE_DESIGNER=OFF -DCMAKE_BUILD_TYPE=None \
  -DCMAKE_CXX_FLAGS="-O1 -gline-tables-only -w $flags"

if [ "$mode" != fuzz ]; then
  compile stress_tests
  HEADRACE_STRESS_RUNS=${2:-10000} QTEST_FUNCTION_TIMEOUT=36000000 TSAN_OPTIONS=halt_on_error=1 \
    exec "$build/tests/stress_tests"
fi

compile fuzzer
export SECONDS_EACH=${2:-600} build
fuzz() {
  local folder=$build/fuzz/$1
  mkdir -p "$folder/corpus"
  # It carries on after a finding. Running out of memory is none: a function may ask for 16 GiB.
  HEADRACE_FUZZ=$1 HEADRACE_FUZZ_SEEDS=$folder/corpus "$build/bin/fuzzer" -runs=0 "$folder/corpus" &>"$folder/log"
  HEADRACE_FUZZ=$1 "$build/bin/fuzzer" -fork=1 -ignore_crashes=1 -max_total_time="$SECONDS_EACH" -max_len=16384 \
    -timeout=10 -detect_leaks=0 -artifact_prefix="$folder/" "$folder/corpus" &>>"$folder/log" || true
  echo "$1: $(grep '^#' "$folder/log" | tail -n 1)"
  # Looking for leaks is slow, so it is done afterwards, on the inputs that were kept.
  HEADRACE_FUZZ=$1 "$build/bin/fuzzer" -runs=0 -artifact_prefix="$folder/" "$folder/corpus" &>>"$folder/log" || true
  ! find "$folder" -name 'crash-*' -o -name 'leak-*' -o -name 'timeout-*' | grep .
}
export -f fuzz
# shellcheck disable=SC2016
if [ $# -gt 2 ]; then printf '%s\n' "${@:3}"; else "$build/bin/fuzzer"; fi | xargs -n 1 -P "$(nproc)" bash -c 'fuzz "$0"'
