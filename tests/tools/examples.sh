# shellcheck shell=bash
# The examples give the right answers.

run_example() {
    mpicc -O2 -Wall -Wextra -Werror "$SOURCE/examples/$1.c" -o "$1"
    run mpiexec -n "$2" "./$1"
    assert_success
}

test_hello() {
    run_example hello 3
    assert_count "$OUT" '^Hello from rank [012] of 3 on .' 3
}

test_pi() {
    run_example pi 4
    assert_contains "$OUT" "pi is 3.1415926536"
}

test_heat() {
    for ranks in 1 7; do
        run_example heat $ranks
        assert_output "after 2000 steps the rod averages 39.0674 degrees"
    done
}

test_python_ring() {
    /usr/bin/python3 -c 'import mpi4py' 2>/dev/null || skip "python3-mpi4py is not installed"
    run mpiexec -n 3 /usr/bin/python3 "$SOURCE/examples/ring.py"
    assert_success
    assert_output "the list visited ranks 0 1 2"
}
