# shellcheck shell=bash

# Instructions do not depend on the machine's load. A quadratic step would show as 100 times.
test_ten_times_the_objects_cost_about_ten_times_the_instructions() {
    need valgrind
    run mpiexec -n 1 valgrind -q --tool=callgrind --callgrind-out-file=counts \
        --toggle-collect=measured --dump-after=measured "$PROGRAMS/growth" 300
    assert_success
    local dump=0 name few many
    while read -r name _; do
        few=$(sed -n 's/^summary: //p' "counts.$((dump + 1))")
        many=$(sed -n 's/^summary: //p' "counts.$((dump + 2))")
        dump=$((dump + 2))
        ((few > 0 && many < 16 * few)) || fail "$name took $few instructions, and then $many"
    done <"$OUT"
    ((dump)) || fail "nothing was measured"
}

test_thousands_of_objects_between_two_ranks() {
    run mpiexec -n 2 "$PROGRAMS/growth" 300
    assert_success
}

test_memory_of_256_ranks() {
    (($(getconf PAGESIZE) == 4096)) || skip "the limits are for pages of 4 KiB"
    ! grep -qsE '\[(always|within_size|force)\]' /sys/kernel/mm/transparent_hugepage/shmem_enabled ||
        skip "shared memory has huge pages here"
    run nice mpiexec -n 256 "$PROGRAMS/footprint" 8 4096
    assert_success
    local private shared
    read -r private shared <"$OUT"
    ((private < 1024)) || fail "an idle rank has $private KiB of its own"
    ((shared <= 4096)) || fail "the all-to-alls left $shared KiB of shared memory per rank"
}
