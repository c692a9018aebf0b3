# shellcheck shell=sh
# Runs one sandbox to its end, with or without a broker. Standard input holds bubblewrap's options,
# standard output is the log, and standard error is the report, whose lock lasts as long as this does.
seconds=$1 log_blocks=$2 cgroup=$3
shift 3
echo launched >&2 || exit
exec 3<&0 6>&2 </dev/null 2>/dev/null
{
    {
        exec 4>&1 >&5 2>&5 5>&- 6>&-
        # So that a job under another user can open /dev/stdout.
        chmod a+w /proc/self/fd/1
        [ -z "$cgroup" ] || echo 0 >"$cgroup/cgroup.procs" || exit
        exec "$@"
    } | {
        # bubblewrap names the sandbox's first process, and at the end the exit code.
        read -r line || exit
        printf '%s\n' "$line" >&6
        pid=${line#*: }
        timeout "$seconds" cat >&6
        [ $? != 124 ] || echo timed-out >&6
        # All the others die with it.
        kill -KILL "${pid%%[!0-9]*}"
    }
} 5>&1 | {
    trap '' XFSZ
    ulimit -f "$log_blocks"
    cat
    cat >/dev/null
}
