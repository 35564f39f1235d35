# shellcheck shell=bash
# Sourced by a script that unpacks Debian's packages into the folder that its first argument names.
# Ends that script if the folder exists. Otherwise sets `root` to it, and enters a `scratch` folder
# beside it. Move the result to `root` last, so that it exists only when it is whole.
root=$(realpath -m "$1")
# shellcheck disable=SC2034 # The scripts use it.
debian_suite=$(dirname "$(realpath "$0")")/debian_suite.sh
exec {lock}<"$0" # Jobs that run side by side take turns.
flock "$lock"
[[ -d $root ]] && exit 0

mkdir -p "$(dirname "$root")"
scratch=$(mktemp -d "$root.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit
