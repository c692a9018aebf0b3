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
