#!/usr/bin/env bash
# Makes the Python environment that `installer/test.sh --all` tests in (7 GB), or brings it up to date, and prints
# its interpreter.
set -euo pipefail

here=$(dirname "$0")
folder=${XDG_CACHE_HOME:-$HOME/.cache}/headrace/frameworks
wanted=$(cat "$here/frameworks.txt" && echo "pyarrow==$(cat "$here/arrow_version.txt")")
if [ "$(cat "$folder/installed.txt" 2>/dev/null)" != "$wanted" ]; then
  echo "Installing PyTorch, TensorFlow, JAX, Ray and others in $folder"
  [ -x "$folder/bin/pip" ] || /usr/bin/python3 -m venv "$folder"
  # uv unpacks these several times as fast as pip, and compiles no byte code.
  "$folder/bin/pip" install --quiet --disable-pip-version-check uv
  # Only torch.compile needs Triton, whose LLVM crashes a process that has loaded TensorFlow's.
  "$folder/bin/uv" pip install --quiet --no-cache --system-certs --python "$folder/bin/python" \
    --excludes <(echo triton) --requirements - <<<"$wanted"
  echo "$wanted" >"$folder/installed.txt"
fi >&2
echo "$folder/bin/python"
