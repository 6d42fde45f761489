# shellcheck shell=bash
# Shared by the scripts here and in .ci.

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

# Unpacks one package from PyPI into a folder, unless that exists.
unpack_wheel() (
  requirement=$1
  target=$2
  [ ! -d "$target" ] || exit 0
  echo "Installing $requirement in $target"
  mkdir -p "$(dirname "$target")"
  staging=$(mktemp -d "$target.XXXXXX")
  trap 'rm -rf "$staging"' EXIT
  PIP_ROOT_USER_ACTION=ignore /usr/bin/python3 -m pip install --quiet --disable-pip-version-check --no-deps \
    --no-compile --only-binary :all: --target "$staging/wheel" "$requirement"
  # A folder that exists is complete. Another run may have got there first.
  mv -T "$staging/wheel" "$target" || [ -d "$target" ]
)

configure() {
  cmake -S "$root" -B "$build" -G Ninja -DCMAKE_BUILD_TYPE=Release -DHEADRACE_DESIGNER=ON --log-level=WARNING "$@"
}

compile() {
  ninja -C "$build" -j "$(nproc)" "$@"
}
