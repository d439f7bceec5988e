# shellcheck shell=bash
# mpi_job RANKS PROGRAM: the body of every case in tests/mpi.
mpi_job() {
    run env CHECK_RANKS="$1" mpiexec -n "$1" "$2"
    if grep -q '^SKIPPED: ' "$OUT"; then
        skip "$(sed -n '/^SKIPPED: /{s///p;q}' "$OUT")"
    fi
    assert_success
}
