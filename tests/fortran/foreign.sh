# shellcheck shell=bash
# Fortran programs that were built with Open MPI and MPICH run on the stand-ins.
# shellcheck source=tests/foreign/loaded.bash
. "$SOURCE/tests/foreign/loaded.bash"

# try_bindings MPI
try_bindings() {
    need mpifort "mpifort.$1"
    local style
    for style in MPIFH MPI F08; do
        "mpifort.$1" -w -fallow-argument-mismatch -DSTYLE_$style -I"$SOURCE/tests/fortran" \
            "$SOURCE/tests/fortran/arguments.F90" -o program
        run_on_muster -n 2 ./program
        assert_lines passed passed
    done
}

test_open_mpi_bindings() {
    try_bindings openmpi
}

test_mpich_bindings() {
    try_bindings mpich
}

test_mpich_array_sections() {
    need mpifort mpifort.mpich
    mpifort.mpich -w -I"$SOURCE/tests/fortran" "$SOURCE/tests/fortran/sections.F90" -o program
    run_on_muster -n 2 ./program
    assert_contains "$OUT" " 410 4088"
}

# assert_covers STAND-IN PATTERN LIBRARY...: it exports each name of theirs that does not match.
assert_covers() {
    need mpifort
    local theirs
    theirs=$(PATH=$PATH:/sbin ldconfig -p | grep -E "^\s($3) " | sed 's/.*=> //') ||
        skip "$3 is not installed"
    xargs nm -Dj --defined-only <<<"$theirs" | grep -E '^(__mpi|p?mpi)' | grep -vE "$2" |
        sort -u >wanted
    nm -Dj --defined-only "$BUILD/lib/muster/$1" "$BUILD/lib/muster/${1%/*}"/libmpi.so.* | sort -u >ours
    assert_contains wanted mpi_send_
    assert_equal "$(comm -23 wanted ours | head -n 40 | xargs)" ""
}

test_open_mpi_names_are_all_there() {
    assert_covers ompi/libmpi_mpifh.so.40 'dummy$' 'libmpi_(mpifh|usempi[a-z0-9_]*).so.40'
}

# MPICH's extensions and the helpers of its own procedures are left out.
test_mpich_names_are_all_there() {
    assert_covers mpich/libmpifort.so.12 'mpix|delete_error|c_interface|_(c2f|f2c|assign_.*)$|mpirinitc' \
        libmpichfort.so.12
}
