# shellcheck shell=bash
# Exclusive: memory
# shellcheck source=tests/cluster/cluster.bash
. "$SOURCE/tests/cluster/cluster.bash"

test_more_than_two_gibibytes_between_hosts() {
    awk '/^MemAvailable/ { exit $2 < 6e6 }' /proc/meminfo || skip "this test needs 6 GB of memory"
    cluster_up 1
    install -m 755 "$PROGRAMS/big" .
    run mpiexec -host tb0,tb1 ./big
    assert_success
    assert_output "last 299999999 count 2147483656"
}
