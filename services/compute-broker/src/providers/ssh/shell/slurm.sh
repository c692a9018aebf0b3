# shellcheck shell=sh
# A job in Slurm. Its claim is Slurm's id for it, written by the submitter or by the batch script,
# whichever comes first. So of two submissions, only one ever runs the command.
: "${job:?}" "${claim:?}" "${id?}" "${options?}"

name=skillyard-$id
# With one of these filters, a live job would look forgotten.
unset SQUEUE_ACCOUNT SQUEUE_LICENSES SQUEUE_PARTITION SQUEUE_QOS SQUEUE_USERS
unset SCANCEL_ACCOUNT SCANCEL_PARTITION SCANCEL_QOS SCANCEL_STATE SCANCEL_INTERACTIVE SBATCH_WAIT

describe() {
  require sbatch scancel sinfo squeue
  sinfo --version
  sinfo --noheader --format='partition %R: %a, %D nodes, %G' || exit 75
}

submit() {
  require sbatch
  runner=$1 secrets=$job/launch.$$
  # Unless its batch script is on its way to read them.
  trap 'rm -f "$secrets"' EXIT
  printf %s "$2" >"$secrets" || fail_to_write
  eval "set -- $options"
  cd "$job" || exit
  if said=$(sbatch --parsable --job-name="$name" --output=slurm.log "$@" "$runner" "$secrets" 2>&1); then
    number=$(echo "$said" | sed -n 's/^\([0-9][0-9]*\)\(;.*\)\{0,1\}$/\1/p')
    [ -n "$number" ] || fail "sbatch gave no id: $said"
    record "$claim" "$number"
    if [ "$(recall "$claim")" = "$number" ]; then
      trap - EXIT
      return
    fi
    scancel "$number"
    [ -L "$claim" ] || fail_to_write
  else
    case $said in *'Unable to contact'* | *'timed out'* | *'temporarily'*) fail "$said" 75 ;; esac
    record "$claim" refused
    case $(recall "$claim") in refused | '') fail "$said" ;; esac
  fi
}

# run SECONDS, in a batch script whose argument is the file with the command and the secrets.
launch_file=${1-}
run() {
  launch=$(cat "$launch_file") || exit
  rm -f "$launch_file"
  record "$claim" "${SLURM_JOB_ID:?}"
  [ "$(recall "$claim")" = "$SLURM_JOB_ID" ] || exit
  supervise "$1" "$launch"
}

# Prints Slurm's state and reason, then what the job itself recorded.
inspect() {
  if ! said=$(squeue --noheader --all --states=all --jobs="$1" --name="$name" --format='slurm %T %r' 2>&1); then
    case $said in *'Invalid job id'*) said='' ;; *) fail "$said" 75 ;; esac
  fi
  said=$(echo "$said" | grep '^slurm ')
  case $said in
    # No record is looked for yet: NFS would remember that it was missing.
    'slurm PENDING'* | 'slurm RUNNING'* | 'slurm COMPLETING'*)
      echo "$said"
      return
      ;;
    # Forgotten, so all that is left of Slurm's verdict is what it told the job.
    '')
      case $(tail -c 4096 "$job/slurm.log" 2>/dev/null) in
        *'DUE TO TIME LIMIT'*) said='slurm TIMEOUT' ;;
        *'DUE TO NODE FAILURE'*) said='slurm NODE_FAIL' ;;
        *'DUE TO PREEMPTION'*) said='slurm PREEMPTED' ;;
        *oom[-_]kill*) said='slurm OUT_OF_MEMORY' ;;
        *) said='slurm FORGOTTEN' ;;
      esac
      ;;
  esac
  echo "$said"
  ending lost
}

interrupt() {
  rm -f "$job"/launch.*
  said=$(scancel --name="$name" "$1" 2>&1) && return
  case $said in *'Invalid job id'* | *'already completing'*) ;; *) fail "$said" 75 ;; esac
}
