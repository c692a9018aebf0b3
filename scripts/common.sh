# shellcheck shell=bash
# Sourced by the scripts in this folder and by .ci/run.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/skillyard
seaweedfs_prefix=$cache/seaweedfs

# die MESSAGE [HINT]
die() {
  echo "error: $1" >&2
  if (($# > 1)); then printf '\nhint: %s\n' "$2" >&2; fi
  exit 1
}

have() { command -v "$1" >/dev/null; }

# need PROGRAM DEBIAN_PACKAGE
need() { have "$1" || die "$1 is not installed" "Install it, on Debian with: apt-get install $2"; }

# Prints the folder of Postgres's server programs, which Debian keeps off PATH.
find_postgres() {
  local initdb
  initdb=$(command -v initdb || printf '%s\n' /usr/lib/postgresql/*/bin/initdb | sort -V | tail -n 1)
  [[ -x $initdb ]] && dirname "$(readlink -f "$initdb")"
}

# Prints the path of SeaweedFS's program.
find_weed() { command -v weed || command -v "$seaweedfs_prefix/bin/weed"; }

# cached FOLDER FETCH: the folder appears whole or not at all, even if two runs race.
cached() (
  [[ -d $1 ]] && exit
  echo "Fetching ${1##*/}" >&2
  mkdir -p "$cache"
  staging=$(mktemp -d "$1.XXXXXX")
  trap 'rm -rf "$staging"' EXIT
  mkdir "$staging/${1##*/}"
  cd "$staging/${1##*/}" || exit
  "$2"
  mv "$PWD" "$cache/" 2>/dev/null || [[ -d $1 ]] || die "cannot create $1"
)

# conda_prefix NAME PACKAGE...: prints a folder that has them in bin, installing them if need be.
conda_prefix() {
  local prefix=$cache/$1
  if [[ ! -e $prefix/.complete ]]; then
    have micromamba || die "micromamba is not installed" "It installs ${*:2} from conda-forge"
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "${@:2}" >&2 || exit
    touch "$prefix/.complete"
  fi
  echo "$prefix"
}

# build_wheel FOLDER MATURIN_ARGUMENT...: prints the path of the Python package's wheel.
build_wheel() (
  set -e
  maturin=$cache/maturin-1/bin/maturin
  if [[ ! -x $maturin ]]; then
    python3 -m venv --clear "${maturin%/bin/*}"
    "${maturin%/*}/pip" install --quiet --disable-pip-version-check 'maturin>=1.9.4,<2'
  fi
  built=$(mktemp -d)
  trap 'rm -rf "$built"' EXIT
  cd "$(dirname "${BASH_SOURCE[0]}")/../crates/python"
  "$maturin" build --out "$built" "${@:2}" >&2
  cd "$built"
  cp ./*.whl "$1/"
  printf '%s\n' "$1/$(ls)"
)

# Prints the first of COUNT unused ports in a row, below the range that the kernel hands out.
free_ports() {
  local first port
  while :; do
    first=$((12000 + RANDOM % 20000))
    for ((port = first; port < first + $1; port++)); do
      if grep -qs "$(printf ':%04X ' "$port")" /proc/net/tcp /proc/net/tcp6; then continue 2; fi
    done
    echo "$first"
    return
  done
}

# The rest is for scripts that start servers. Each keeps NAME.log in $work, and defines `stop`.

stop_on_exit() {
  trap stop EXIT
  trap 'exit 129' HUP
  trap 'exit 130' INT
  trap 'exit 143' TERM
}

# failed NAME: shows the end of that server's log, and exits.
# shellcheck disable=SC2154
failed() {
  tail -n 30 "$work/$1.log" >&2
  die "$1 did not start"
}

# await NAME PID PROBE...
await() {
  local name=$1 pid=$2 deadline=$((SECONDS + 120))
  shift 2
  until "$@" >"$work/probe.log" 2>&1; do
    if ! kill -0 "$pid" 2>/dev/null || ((SECONDS > deadline)); then
      cat "$work/probe.log" >>"$work/$name.log"
      failed "$name"
    fi
    sleep 0.2
  done
}

# run_command COMMAND...: exits with its status. Meanwhile `stop` finds it in $command_pid.
run_command() {
  # Bash runs a trap during `wait`, but not during a foreground command. The subshell keeps the
  # command from inheriting the ignored SIGINT that a plain background command gets.
  (trap - INT QUIT && exec "$@") <&0 &
  command_pid=$!
  local status=0
  wait "$command_pid" || status=$?
  command_pid=''
  exit "$status"
}
