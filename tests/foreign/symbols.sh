# shellcheck shell=bash
# A program that needs a name of its own MPI that Muster lacks is refused before it starts.

# Makes a library that passes for an MPI with names of its own, and a program of DECLARATION and USE.
prepare() {
    echo 'int ompi_rare_object = 1; int MPIX_Rare(void) { return 0; }' >theirs.c
    cc -shared -fPIC -Wl,-soname,libmpi.so.40 theirs.c -o libmpi.so.40
    printf '%s\n' 'int puts(const char *); extern int ompi_rare_object;' "$1" \
        "int main(int count, char **words) { puts(\"started\"); return count > 1 && $2; }" >main.c
}

assert_refused() {
    run mpiexec -n 2 "${@:2}"
    assert_status 126
    assert_output ""
    assert_contains "$ERR" "it needs $1,"
    assert_contains "$ERR" --keep-mpi
}

test_function() {
    prepare 'int MPIX_Rare(void);' 'MPIX_Rare()'
    for binding in lazy now; do
        cc main.c libmpi.so.40 -Wl,-z,$binding -o main
        assert_refused MPIX_Rare ./main
    done
}

test_variable() {
    prepare '' ompi_rare_object
    cc main.c libmpi.so.40 -o main
    assert_refused ompi_rare_object ./main
}

test_in_a_library_behind_a_script() {
    prepare 'int solve(void);' 'solve()'
    echo 'int MPIX_Rare(void); int solve(void) { return MPIX_Rare(); }' >solver.c
    cc -shared -fPIC solver.c libmpi.so.40 -o libsolver.so
    cc main.c -L. -lsolver -Wl,-rpath,"$PWD" -o main
    assert_refused MPIX_Rare sh -c ./main
}

test_weak_names_and_those_of_another_library_are_fine() {
    prepare 'int MPIX_Rare(void) __attribute__((weak)), mpi_mine(void);' 'MPIX_Rare() + mpi_mine()'
    echo 'int mpi_mine(void) { return 0; }' >mine.c
    cc -shared -fPIC mine.c -Wl,--hash-style=sysv -o libmine.so
    cc main.c -Wl,--no-as-needed libmpi.so.40 -L. -lmine -Wl,-rpath,"$PWD" -o main
    run mpiexec -n 2 ./main
    assert_success
    assert_lines started started
}

# R's Rmpi does this.
test_trying_the_names_of_absent_libraries_is_no_fault() {
    local try='import ctypes
try: ctypes.CDLL("libmpi.so.0")
except OSError: print("not loaded")'
    run mpiexec -n 1 python3 -c "$try"
    assert_success
    assert_output "not loaded"

    cc -shared -x c /dev/null -o libmpi.so.0
    run env LD_LIBRARY_PATH="$PWD" mpiexec -n 1 python3 -c "$try"
    assert_output "not loaded"
    assert_count "$ERR" 'it needs libmpi.so.0' 1
}
