#!/usr/bin/env bash
# Fetches NVIDIA's headers, NVRTC and nvJPEG from its packages on PyPI (32 MB), unless they are already
# there, and prints their folder. The build needs only the headers. CMake runs this.
set -euo pipefail

# The name is also in engine/cuda/load/library.cpp.
folder=${XDG_CACHE_HOME:-$HOME/.cache}/headrace/cuda-12.4
if [ ! -d "$folder" ]; then
  mkdir -p "$(dirname "$folder")"
  unfinished=$(mktemp -d "$folder.XXXXXX")
  trap 'rm -rf "$unfinished"' EXIT
  # CUDA 12 keeps the few macros of nvidia-cuda-crt inside its compiler's package, which is 150 times the size.
  python3 -m pip install --quiet --disable-pip-version-check --root-user-action=ignore --no-deps --no-compile \
    --only-binary=:all: --target "$unfinished" \
    nvidia-cuda-runtime-cu12==12.4.127 nvidia-cuda-nvrtc-cu12==12.4.127 nvidia-nvtx-cu12==12.4.127 \
    nvidia-nvjpeg-cu12==12.3.1.117 nvidia-cuda-crt==13.0.88 >&2
  mkdir "$unfinished/include"
  cp -r "$unfinished"/nvidia/*/include/. "$unfinished/include"
  # Another build may have got there first.
  mv -T "$unfinished" "$folder" 2>/dev/null || [ -d "$folder" ]
fi
echo "$folder"
