# shellcheck shell=sh
# What the broker runs on a host, for either kind. It sets these, then calls one function.
: "${folder:?}" "${id?}"

# A record is a link whose target is its text: it appears whole, only once, and on a full disk too.
# The claim lies outside the job's folder, so that a job that was cleaned away cannot start again.
case $folder in
  /*) root=$folder/v1 ;;
  *) root=$HOME/$folder/v1 ;;
esac
job=$root/jobs/$id
claim=$root/claims/$id
umask 077

record() { ln -sn "$2" "$1" 2>/dev/null; }
recall() { readlink "$1"; }

# Writes, since `df` knows nothing of quotas.
is_full() {
  near=$job
  until [ -d "$near" ]; do near=$(dirname "$near"); done
  said=$(LC_ALL=C dd if=/dev/zero of="$near/.room.$$" bs=65536 count=1 conv=fsync 2>&1)
  rm -f "$near/.room.$$"
  case $said in *'No space left'* | *'uota exceeded'*) return 0 ;; esac
  return 1
}

# The broker reads 73 as a full disk, and 75 as worth another try.
fail() { echo "$1" >&2; exit "${2:-1}"; }
fail_to_write() { if is_full; then exit 73; else fail "cannot write in $root"; fi; }

require() {
  for tool; do command -v "$tool" >/dev/null || fail "$tool is not installed"; done
}

prepare() {
  mkdir -p "$root/jobs" "$root/claims" || fail_to_write
  [ -n "$(find "$root" "${root%/*}" -prune ! -user "$(id -u)")" ] || return 0
  fail "$root belongs to another account"
}

probe() {
  require awk dd find grep head readlink tail tar timeout
  prepare
  if is_full; then exit 73; fi
  echo "$(id -un) on $(uname -n), $(uname -sm)"
  describe
}

# unpack NAME. A stream that broke off can look whole to tar, so only `accept` makes it count.
unpack() {
  prepare
  if [ -L "$claim" ] || [ -L "$job/payload" ]; then
    cat >/dev/null
    return
  fi
  mkdir -p "$job/$1" && tar -xf - -C "$job/$1" && cat >/dev/null && return
  trap 'remove "$job/$1"' EXIT
  fail_to_write
}

accept() {
  if [ -L "$claim" ] || [ -L "$job/payload" ]; then return; fi
  record "$job/payload" "$1" || [ -L "$job/payload" ] || fail_to_write
}

# start RUNNER LAUNCH
start() {
  if [ -L "$claim" ]; then return; fi
  [ -L "$job/payload" ] || fail "the job's folder is gone"
  printf '#!/bin/sh\n%s\n' "$1" >"$job/run.$$" || fail_to_write
  submit "$job/run.$$" "$2"
}

# The live processes of the job: those that carry its id or are in the given session, process group
# or process, and their descendants. The session's own group is the supervisor's.
tree() {
  marked=$(grep -lsF "SKILLYARD_JOB=$id" /proc/[0-9]*/environ | tr -cs 0-9 ' ')
  cat /proc/[0-9]*/stat 2>/dev/null | awk -v marked=" $marked " -v session="$1" -v leader="$2" '
    { pid = $1; sub(/^.*\) /, "") }
    $1 == "Z" { next }
    { parent[pid] = $2 }
    index(marked, " " pid " ") || ($4 == session && $3 != session) || $3 == leader || pid == leader {
      found[pid] = 1
    }
    END {
      do {
        more = 0
        for (pid in parent) if (!(pid in found) && (parent[pid] in found)) found[pid] = more = 1
      } while (more)
      for (pid in found) print pid
    }'
}

# end_tree SESSION LEADER: SIGTERM, and SIGKILL from five seconds later until none is left.
end_tree() {
  round=0
  while pids=$(tree "$1" "$2") && [ -n "$pids" ]; do
    # shellcheck disable=SC2086 # a list of numbers
    case $round in
      0) kill -TERM $pids ;;
      ? | 1?) ;;
      *) kill -KILL $pids ;;
    esac 2>/dev/null
    round=$((round + 1))
    sleep 0.25
  done
}

centiseconds() { awk '{ printf "%.0f\n", $1 * 100 }' /proc/uptime; }

finish() {
  trap '' TERM
  end_tree $$ "${leader:-none}"
  record "$job/end" "$1"
  exit "$2"
}

# supervise SECONDS LAUNCH, where LAUNCH sets the environment and the command.
supervise() {
  began=$(centiseconds)
  trap 'leader=$!; finish stopped 143' TERM
  [ ! -L "$job/stop" ] || finish stopped 143
  (
    exec </dev/null >>"$job/log" 2>&1
    cd -P "$job/payload/work" || exit
    seconds=$1 timeout=$(command -v timeout)
    export SKILLYARD_JOB="$id" PYTHONPATH="${PWD%/*}/skills"
    unset SSH_CLIENT SSH_CONNECTION
    eval "$2"
    exec "$timeout" -k 5 "$seconds" "$@"
  ) &
  leader=$!
  wait "$leader"
  code=$?
  trap '' TERM
  case $code in
    0) finish 'exited 0' 0 ;;
    124 | 137) [ $(($(centiseconds) - began)) -lt $(($1 * 100)) ] || finish timed_out "$code" ;;
  esac
  if is_full; then finish disk_full "$code"; fi
  finish "exited $code" "$code"
}

# Prints how a job that is over ended, or else its argument.
ending() {
  if [ -L "$job/stop" ] && [ "$(recall "$job/end")" != 'exited 0' ]; then
    echo cancelled
  else
    recall "$job/end" || if is_full; then echo disk_full; else echo "$1"; fi
  fi
}

observe() {
  claimed=$(recall "$claim") || { echo not_started; return; }
  # shellcheck disable=SC2086 # its words
  case $claimed in
    cancelled | refused) echo "$claimed" ;;
    *) inspect $claimed ;;
  esac
}

cancel() {
  if [ -L "$job/end" ]; then return; fi
  prepare
  record "$claim" cancelled
  claimed=$(recall "$claim") || fail_to_write
  case $claimed in cancelled | refused) return ;; esac
  record "$job/stop" asked
  # shellcheck disable=SC2086 # its words
  interrupt $claimed
}

# log OFFSET LIMIT
log() {
  if [ -f "$job/log" ] && [ ! -L "$job/log" ]; then
    tail -c "+$(($1 + 1))" "$job/log" | head -c "$2"
  fi
}

enter_work() {
  [ ! -L "$job/payload/work" ] || fail "the job's working folder has become a link"
  cd -P "$job/payload/work" || exit
  work=$PWD
}

# list TYPE. A folder that cannot be read holds no output.
list() {
  enter_work
  find . -type "$1" -print0 2>/dev/null || :
}

# fetch PATH...: for each, its size on a line and then its bytes, or `-` if it is no plain file.
fetch() {
  enter_work
  for path; do
    path=$work/$path
    if cd -P "${path%/*}" && [ "$PWD" = "${path%/*}" ] && [ -f "$path" ] && [ ! -L "$path" ] &&
      size=$(wc -c <"$path"); then
      echo "$size"
      head -c "$size" "$path" || exit
    else
      echo -
    fi
  done
}

remove() {
  [ -L "$1" ] || chmod -R u+rwx "$1" 2>/dev/null
  rm -rf "$1"
}

clean() {
  (cancel)
  remove "$job" || exit
  find "$root/claims" -type l -mtime +30 2>/dev/null | while IFS= read -r old; do
    [ -d "$root/jobs/${old##*/}" ] || rm -f "$old"
  done
}
