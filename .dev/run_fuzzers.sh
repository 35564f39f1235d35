#!/usr/bin/env bash
# Usage: run_fuzzers.sh BUILD_DIR [SECONDS]
# Runs the fuzzers side by side, and fails if any finds something. With SECONDS they go on from the
# inputs that earlier runs kept. Without, they make a fixed number of runs from a fixed seed.
set -euo pipefail

programs=$(realpath "$1")/tests/fuzz
sources=$(realpath "$(dirname "$0")/../tests/fuzz")
seconds=${2:-}
if (($# > 2)) || [[ $# == 2 && ! $seconds =~ ^[1-9][0-9]*$ ]]; then
  echo "fuzz takes one argument, a whole number of seconds from 1, or none" >&2
  exit 2
fi

declare -A short_runs=([descriptor]=4000 [product]=1500 [scaled]=1000 [safetensors]=100000
  [model]=10000)
declare -A pids=()
# Background jobs of a script ignore Ctrl-C.
trap 'kill "${pids[@]}" 2>/dev/null; exit 130' INT TERM

# Mutations reuse values that the program compared, addresses among them, so a seed only repeats a
# run at fixed addresses. Some containers do not allow those.
launcher=()
if [[ -z $seconds ]] && setarch -R true 2>/dev/null; then launcher=(setarch -R); fi

start() {
  local name=$1 corpus=$programs/$1/corpus limits=(-max_total_time="$seconds") dictionary=()
  if [[ -z $seconds ]]; then
    corpus=$programs/$name/short_corpus
    rm -rf "$corpus"
    limits=(-seed=1 -runs="${short_runs[$name]}")
  fi
  [[ ! -f $sources/$name.dict ]] || dictionary=(-dict="$sources/$name.dict")
  mkdir -p "$corpus"
  "${launcher[@]}" "$programs/${name}_fuzzer" "${limits[@]}" -reload=0 -max_len=1024 \
    -timeout=30 -print_final_stats=1 "${dictionary[@]}" \
    -artifact_prefix="$programs/$name/" \
    "$corpus" "$sources/seeds/$name" >"$programs/$name/log" 2>&1 &
  pids[$name]=$!
}

report_finding() {
  local name=$1 log=$programs/$1/log input
  grep -v -E '^#[0-9]+\s' "$log" | tail -n 100 || true
  echo "$name: FAILED; the whole log is $log"
  input=$(sed -n 's/.*Test unit written to //p' "$log")
  [[ -n $input ]] || return 0
  printf 'To reproduce:\n  %q %q\n' "$programs/${name}_fuzzer" "$input"
  printf 'On another machine, after ./dev fuzz:\n  echo %s | base64 -d >/tmp/input\n' \
    "'$(base64 -w0 "$input")'"
  echo "  build/dev/sanitize/tests/fuzz/${name}_fuzzer /tmp/input"
}

for name in "${!short_runs[@]}"; do start "$name"; done

status=0
for name in "${!pids[@]}"; do
  if wait "${pids[$name]}"; then
    sed -n -E "s/^#([0-9]+)\s+DONE +cov: ([0-9]+).*/$name: \1 runs, \2 edges, no finding/p" \
      "$programs/$name/log"
  else
    report_finding "$name" >&2
    status=1
  fi
done
exit $status
