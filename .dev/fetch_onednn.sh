#!/usr/bin/env bash
# Usage: fetch_onednn.sh DIR
# Unpacks a oneDNN that has the ukernel API into DIR, with the newer C and C++ libraries that it
# needs. The system is left alone. TILEPACK_DEBIAN_MIRROR names a mirror where apt has none.
set -euo pipefail

root=$(realpath -m "$1")
exec {lock}<"$0" # Jobs that run side by side take turns.
flock "$lock"
[[ -d $root ]] && exit 0

mirror=${TILEPACK_DEBIAN_MIRROR:-}
if [[ -z $mirror ]]; then
  # shellcheck disable=SC2016 # apt expands this.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
fi
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
if [[ -z $mirror || ! -f $keyring ]]; then
  echo "oneDNN needs debian-archive-keyring, and a Debian mirror known to apt" \
    "(run apt-get update) or given in TILEPACK_DEBIAN_MIRROR" >&2
  exit 1
fi

mkdir -p "$(dirname "$root")"
scratch=$(mktemp -d "$root.XXXXXX")
trap 'rm -rf "$scratch"' EXIT

# Runs apt-get on the lists in the current folder, without the system's hooks.
private_apt() {
  apt-get -qq -c "$PWD/apt.conf" -o Dir::Etc::SourceList="$PWD/sources.list" \
    -o Dir::Etc::SourceParts="$PWD/empty" -o Dir::State::Lists="$PWD/lists" \
    -o Dir::State::status="$PWD/status" -o Dir::Cache="$PWD/cache" \
    -o Acquire::Languages=none -o APT::Sandbox::User="$(id -un)" "$@"
}

download() {
  local suite=$1
  mkdir -p "$scratch/$suite"/{empty,lists/partial,cache} && cd "$scratch/$suite" || return
  echo "deb [arch=amd64 signed-by=$keyring] $mirror $suite main" >sources.list
  printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success >apt.conf
  touch status
  private_apt update &&
    private_apt download libdnnl-dev libdnnl3.6 libc6 libstdc++6 libgcc-s1 libgomp1
}

for suite in sid trixie; do
  echo "Fetching oneDNN from Debian $suite"
  download "$suite" || continue
  for package in ./*.deb; do dpkg -x "$package" root; done
  # The rest of usr/include must not shadow the system's headers.
  mkdir root/include
  mv root/usr/include/oneapi root/include
  mv root "$root" # Last, so that DIR exists only when it is whole.
  exit 0
done
exit 1
