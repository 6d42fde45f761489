#!/usr/bin/env bash
# Fuzzes the JPEG decoder under AddressSanitizer and UndefinedBehaviorSanitizer. It needs clang and libclang-rt-dev.
#
#   tests/fuzz/jpeg.sh FOLDER [SECONDS]
#
# FOLDER holds a few JPEGs to start from, best of 5 to 10 KB: smaller ones get no index. It is not changed.
set -euo pipefail
seeds=$(realpath "${1:?give a folder of small JPEGs}")
cd "$(dirname "$0")/../.."
out=build/fuzz
mkdir -p "$out/corpus"

clang++ -std=c++20 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -Iengine \
  tests/fuzz/jpeg_fuzzer.cpp \
  engine/kernels/image/{codec,color,huffman_table,image,jpeg,jpeg_scan}.cpp \
  engine/core/{block_pool,dtype,memo_store,memory,process_memory,shape,signature,tensor,text,work}.cpp \
  -ljpeg -lfmt -lxxhash -o "$out/jpeg"
"$out/jpeg" -max_total_time="${2:-120}" -max_len=16384 -timeout=10 -artifact_prefix="$out/" "$out/corpus" "$seeds"
