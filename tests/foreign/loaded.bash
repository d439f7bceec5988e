# shellcheck shell=bash
# Running a program that was built for another MPI, and seeing what it loads.

# run_on_muster ARGUMENT...: runs mpiexec. It must load a library of ours, and none of another MPI.
run_on_muster() {
    rm -f "$SCRATCH"/loaded.*
    run env LD_DEBUG=libs LD_DEBUG_OUTPUT="$SCRATCH/loaded" mpiexec "$@"
    assert_success
    sed -n 's/.*calling init: //p' "$SCRATCH"/loaded.* | sort -u >"$SCRATCH/libraries"
    assert_contains "$SCRATCH/libraries" "$BUILD/lib/"
    grep -vF "$BUILD/lib/" "$SCRATCH/libraries" >"$SCRATCH/others"
    assert_count "$SCRATCH/others" '/lib(mpi|open-pal|open-rte|pmix|ucp)[^/]*$' 0
}
