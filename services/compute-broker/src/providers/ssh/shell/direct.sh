# shellcheck shell=sh
# A job as a session of its own on the host. Its claim: the boot, and the supervisor's id and age.
: "${job:?}" "${claim:?}"

boot() { cat /proc/sys/kernel/random/boot_id; }

# When a live process began, which tells it from a later one with the same id.
birth() { awk '{ sub(/^.*\) /, "") } $1 != "Z" { print $20 }' "/proc/$1/stat" 2>/dev/null; }

describe() {
  require setsid
  nvidia-smi --list-gpus 2>/dev/null || :
}

# The secrets go through a pipe. The substitution ends when the supervisor lets go of its output.
submit() {
  require setsid timeout
  said=$(printf %s "$2" | setsid sh "$1" 2>&1 &)
  [ -L "$claim" ] && return
  echo "$said" >&2
  fail_to_write
}

# run SECONDS
run() {
  launch=$(cat)
  record "$claim" "$(boot) $$ $(birth $$)" || exit
  exec </dev/null >/dev/null 2>&1
  supervise "$1" "$launch"
}

is_supervised() { [ "$1" = "$(boot)" ] && [ "$3" = "$(birth "$2")" ]; }

inspect() {
  if [ -L "$job/end" ]; then
    ending lost
  elif is_supervised "$@"; then
    echo running
  elif [ "$1" != "$(boot)" ]; then
    ending rebooted
  else
    end_tree none none
    ending lost
  fi
}

interrupt() {
  if is_supervised "$@"; then kill -TERM "$2" 2>/dev/null || :; fi
}
