# shellcheck shell=bash
# Deadlocks are proven, and jobs shown, across hosts.
# shellcheck source=tests/cluster/cluster.bash
. "$SOURCE/tests/cluster/cluster.bash"
# shellcheck source=tests/support/deadlocks.bash
. "$SOURCE/tests/support/deadlocks.bash"

shows_both_hosts() {
    run testbed run "$PREFIX/bin/muster" stack
    grep -q 'Rank 0 on tb1: outside MPI' "$OUT" && grep -q 'Rank 1 on tb2: blocked in' "$OUT"
}

test_deadlocks_and_views_on_two_hosts() {
    cluster_up 2
    install -m 755 "$PROGRAMS/deadlock" .
    # An sshd turns away logins when too many are under way.
    batch_size=5
    launch=(mpiexec -host "tb1,tb2" ./deadlock)
    check_classic_deadlocks
    check_healthy_jobs sleeps reads passes-token
    mpiexec -host tb1,tb2 ./scenario stuck &
    job=$!
    await all_exist pid.0 pid.1
    await shows_both_hosts
    touch go
    finish
    assert_status 0
}
