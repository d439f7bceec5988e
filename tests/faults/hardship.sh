# shellcheck shell=bash disable=SC2016 # the ranks expand what is in single quotes
# Bad links, full disks and low limits: a job gives the right result, or says what it lacks.
# CHECK_TRIALS makes the first and the last case longer.
# shellcheck source=tests/cluster/cluster.bash
. "$SOURCE/tests/cluster/cluster.bash"

# over_a_bad_link DELAY_MS LOSS_PERCENT SEED
over_a_bad_link() {
    local link=$SCRATCH/link
    : >"$link"
    exec 3> >(ip netns exec "$TESTBED_NAME-switch" \
        python3 "$SOURCE/tests/faults/bad_link.py" tb1 detour "$@" >"$link")
    await grep -q ready "$link"
    run mpiexec -host tb1:2,tb0:2 sh -c './ring && cat >copy.$PMI_RANK' <in
    assert_ring 4
    cmp in copy.0
    exec 3>&-
    wait $!
    assert_count "$link" '^carried [1-9]' 1
    echo "$1 ms, $2%: $(tail -1 "$link"), after $SECONDS s"
}

test_a_link_that_loses_delays_and_reorders() {
    cluster_up 1
    seq 50000 >in
    printf '%s\n' 'link set tb1 nomaster' 'link add detour up type veth peer name back' \
        'link set back up master br0' | ip -n "$TESTBED_NAME-switch" -b -
    local seed
    for ((seed = 0; seed < ${CHECK_TRIALS:-1}; seed++)); do
        over_a_bad_link $((1 + seed % 5 * 6)) $((1 + seed % 4)) $seed
    done
}

test_a_full_disk() {
    cluster_up 1
    mkdir full
    on_each mount -t tmpfs -o size=64k tmpfs "$PWD/full"
    run testbed run sh -c '"$0" -host tb0,tb1 seq 100000 >full/out' "$PREFIX/bin/mpiexec"
    assert_report 1 'could not be written' 'No space left'
    run mpiexec --output-file full/out.%r -host tb0,tb1 seq 100000
    assert_report 1 'full/out.' 'No space left'
    install -m 755 "$PROGRAMS/phases" .
    run mpiexec -wdir full -host tb0:2 "$PWD/phases" file 0
    assert_failure
    assert_report "$status" MPI_ERR_NO_SPACE
    await nothing_is_left
    on_each sh -c 'for folder in /tmp /dev/shm; do
        mount -o remount,size=4k $folder && ! cat /dev/zero >$folder/filler 2>/dev/null; done'
    run mpiexec -host tb0:2,tb1:2 ./ring
    assert_ring 4
}

# under_each_limit RESOURCE ADVICE VALUE...: a job on two hosts passes under the last, and under
# each other one passes or gives the advice.
under_each_limit() {
    printf '#!/bin/sh\nexec sh -c "$2"\n' >remote-shell
    chmod 755 remote-shell
    local value failures=0
    for value in "${@:3}"; do
        run "${as_someone[@]}" prlimit "--$1=$value" "${PREFIX:-$BUILD}/bin/mpiexec" \
            --launcher-exec ./remote-shell --set interfaces=lo --set start_timeout=100 \
            -host localhost:2,other:2 "${program[@]}"
        if ((status == 0)); then
            assert_ring 4
        else
            ((status < 128)) || fail "a process crashed under $1=$value"
            assert_report "$status" "$2"
            failures=$((failures + 1))
        fi
    done
    assert_status 0
    ((failures > 0)) || fail "no limit was low enough"
}

as_someone=() program=("$PROGRAMS/ring")

test_every_low_limit_on_files() {
    under_each_limit nofile 'ulimit -' {12..28} 64
}

test_every_low_limit_on_address_space() {
    ! ldd "$PROGRAMS/ring" | grep -q 'lib[at]san' || skip "a sanitizer needs terabytes of it"
    under_each_limit as 'ulimit -v' {24..120..12}000000 4000000000
}

test_every_low_limit_on_processes() {
    cluster_up 1
    # The limit counts all of a user's processes on the machine, and does not hold for root.
    local user=$((100000 + $$))
    as_someone=(testbed on tb0 setpriv --reuid "$user" --regid "$user" --clear-groups)
    program=(./ring)
    under_each_limit nproc 'ulimit -u' {1..8} 64
    assert_equal "$(testbed on tb0 ps -o stat= -U "$user" | grep -vc ^Z || true)" 0
}

# Every other job goes through TCP, whose ports stay taken for a minute after their use.
test_jobs_in_a_row_use_nothing_up() {
    local jobs=${CHECK_TRIALS:-20} nets=(auto tcp) number
    for ((number = 0; number < jobs; number++)); do
        "$BUILD/bin/mpiexec" --set "net=${nets[number % 2]}" -n 4 "$PROGRAMS/ring"
    done >"$OUT" 2>"$ERR"
    assert_success
    assert_count "$OUT" '^rank [0-3] of 4 sum 6 ' $((4 * jobs))
}
