# shellcheck shell=bash
# C++ programs that were built with Open MPI 4 and MPICH run on the stand-ins.
# shellcheck source=tests/foreign/loaded.bash
. "$SOURCE/tests/foreign/loaded.bash"

# try_classes MPI OPTION...
try_classes() {
    need "mpicxx.$1"
    "mpicxx.$1" "${@:2}" "$SOURCE/tests/cxx/classes.cpp" -o program
    run_on_muster -n 2 ./program
    assert_lines passed passed
}

test_open_mpi_classes() {
    try_classes openmpi
}

# Its own copies of the methods are then not exported, and the stand-in's are used.
test_open_mpi_classes_with_hidden_symbols() {
    try_classes openmpi -fvisibility=hidden
}

test_mpich_classes() {
    try_classes mpich
}

# vtables FILE: each class's table of virtual methods, from what g++ says of the classes.
vtables() {
    awk '/^Vtable for / { class = $3 } /^$/ { class = "" }
        class ~ /^MPI::/ && /\)\)MPI::/ && !/~/ { sub(/.*::/, "", $NF); print class, $1, $NF }' "$1" | sort
}

test_every_virtual_method_is_in_its_place() {
    need g++ mpicxx.openmpi mpicxx.mpich
    local abi
    echo '#include <mpi.h>' >empty.cpp
    for abi in ompi mpich; do
        "mpicxx.${abi/ompi/openmpi}" -fsyntax-only -fdump-lang-class=theirs empty.cpp
        g++ -std=c++17 -fsyntax-only -fdump-lang-class=ours -DABI_${abi^^} -I"$BUILD/abi/$abi" \
            -I"$BUILD/generated/$abi" -xc++ "$SOURCE/bindings/cxx/classes.h"
        [[ $(vtables ours) == *MPI::Intracomm* ]]
        assert_equal "$(comm -3 <(vtables ours) <(vtables theirs))" ""
    done
}

# assert_covers STAND-IN LIBRARY: it has all that the library alone defines in namespace MPI.
assert_covers() {
    local theirs
    theirs=$(PATH=$PATH:/sbin ldconfig -p | grep -F "$2 " | sed 's/.*=> //') ||
        skip "$2 is not installed"
    nm -D --defined-only "$theirs" | awk '$2 ~ /[TBDR]/ && $3 ~ /^_ZNK?3MPI/ { print $3 }' |
        grep -vE 'Register_datarep|version_string|mpi_errno' | sort >wanted
    assert_contains wanted COMM_WORLD
    assert_equal "$(nm -Dj --defined-only "$BUILD/lib/muster/$1" | sort | comm -23 wanted -)" ""
}

test_open_mpi_names_are_all_there() {
    assert_covers ompi/libmpi_cxx.so.40 libmpi_cxx.so.40
}

test_mpich_names_are_all_there() {
    assert_covers mpich/libmpicxx.so.12 libmpichcxx.so.12
}
