# shellcheck shell=bash
# An input past its limit is refused with a clear message, in little memory and processor time.
# shellcheck source=tests/support/jobs.bash
. "$SOURCE/tests/support/jobs.bash"

# refuses TEXT ARGUMENT...
refuses() {
    run prlimit --as=$((600 << 20)) --cpu=20 mpiexec "${@:2}"
    assert_report 2 "$1"
}

test_numbers_of_ranks() {
    refuses 'takes a number from 1 to 16777216, not "2000000000"' -n 2000000000 true
    refuses 'a host would have 16000000 ranks, but the limit is 65536' -n 16000000 true
    refuses 'a host would have 100000 ranks' --host a:100000,b:1 true
    refuses 'the job would have 20000000 ranks, but the limit is 16777216' --host 'n[1-1000]:20000' true
}

test_ranges_of_hosts() {
    local many='the ranges stand for more than 1048576 hosts'
    refuses "$many" --host 'node[1-999999999]' true
    refuses "$many" --host 'rack[1-9999]node[1-9999]' true
    refuses "$many" --host "n$(printf '[1,1,1,1]%.0s' {1..16})" true
    refuses 'cannot be read' --host "n$(printf '[1]%.0s' {1..20000})" true
    SLURM_JOB_ID=1 SLURM_JOB_NODELIST='n[1-9999999]' SLURM_TASKS_PER_NODE=1 \
        refuses 'are more than 1048576' true
}

test_endless_and_huge_files() {
    local large='has 64 MiB or more'
    truncate -s 10G huge
    refuses "the hostfile huge $large" --hostfile huge true
    refuses "$large" --hostfile <(yes node01 2>/dev/null || true) true
    printf '\xff\xfe' 1<>huge # UTF-16, which shrinks as it is converted
    refuses "$large" --hostfile huge true
    refuses "$large" --rankfile /dev/zero true
    refuses "$large" --app /dev/zero
    refuses "$large" --dry-run --topology /dev/zero true
    PE_HOSTFILE=/dev/zero refuses "$large" true
    ln -s /dev/zero muster.conf
    XDG_CONFIG_HOME=. refuses "$large" true
}

test_small_files_that_stand_for_much() {
    refuses 'has no line for rank 1' --rankfile <(printf 'rank %d=a slot=0\n' 0 16000000) true
    refuses 'there are more than 2097152 words' --app <(seq -f 'a b c %g' 600000)
    refuses 'has more than 8192 CPUs' --dry-run --topology 'core:100000 pu:100000' true
}

test_a_time_that_stands_for_never_is_taken_so() {
    local never=9223372036854775807
    run env MUSTER_NET=tcp MUSTER_CONNECT_TIMEOUT=$never mpiexec --timeout $never -n 2 "$PROGRAMS/ring"
    assert_ring 2
}
