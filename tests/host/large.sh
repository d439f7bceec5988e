# shellcheck shell=bash
# Exclusive: memory

test_more_than_two_gibibytes() {
    awk '/^MemAvailable/ { exit $2 < 6e6 }' /proc/meminfo || skip "this test needs 6 GB of memory"
    run mpiexec -n 2 "$PROGRAMS/big"
    assert_success
    assert_output "last 299999999 count 2147483656"
}
