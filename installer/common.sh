# shellcheck shell=bash
# Shared by run.sh, test.sh and .ci/run.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build

# Installs what is missing from the named groups of packages.txt.
install_packages() {
  local group package missing=() as_root=()
  for group in "$@"; do
    while read -r package; do
      if [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" != installed ]; then
        missing+=("$package")
      fi
    done < <(awk -v wanted="[$group]" '/^\[/ { inside = ($0 == wanted); next } inside && /^[a-z]/' \
      "$root/installer/packages.txt")
  done
  [ ${#missing[@]} -gt 0 ] || return 0

  echo "Installing: ${missing[*]}"
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian. Install those packages' equivalents, then build with CMake." >&2
    return 1
  fi
  [ "$(id -u)" -eq 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${missing[@]}"
}

configure() {
  cmake -S "$root" -B "$build" -G Ninja -DCMAKE_BUILD_TYPE=Release -DHEADRACE_DESIGNER=ON --log-level=WARNING "$@"
}

compile() {
  ninja -C "$build" -j "$(nproc)" "$@"
}
