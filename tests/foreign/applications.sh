# shellcheck shell=bash
# Debian's builds of real programs, for Open MPI and MPICH, run unchanged.
# shellcheck source=tests/foreign/loaded.bash
. "$SOURCE/tests/foreign/loaded.bash"

# try_hpcc ROWS COLUMNS
try_hpcc() {
    local sample=/usr/share/doc/hpcc/examples/_hpccinf.txt
    need hpcc
    [[ -r $sample ]] || skip "hpcc's sample input is not installed"
    sed -E "s/^[0-9]+( +Ns)/500\1/; s/^[0-9]+( +Ps)/$1\1/; s/^[0-9]+( +Qs)/$2\1/" $sample >hpccinf.txt
    run_on_muster -n $(($1 * $2)) hpcc
    for line in Success=1 CommWorldProcs=$(($1 * $2)) HPL_N=500 PTRANS_residual=0 \
        MPIRandomAccess_Errors=0 'MPIFFT_maxErr=.*e-1[5-9]'; do
        assert_count hpccoutf.txt "^$line\$" 1
    done
    assert_count hpccoutf.txt '^\|\|Ax-b.*PASSED' 1
    assert_lacks hpccoutf.txt FAILED
}

test_hpcc_on_2_ranks() {
    try_hpcc 1 2
}

test_hpcc_on_4_ranks() {
    try_hpcc 2 2
}

# The last line of thermodynamic output is the one that Open MPI gives.
test_lammps() {
    local input=/usr/share/lammps/examples/melt/in.melt
    need lmp
    [[ -r $input ]] || skip "lammps-examples is not installed"
    for ranks in 2 4; do
        run_on_muster -n $ranks lmp -in $input -log none
        assert_contains "$OUT" "on $ranks procs for 250 steps"
        assert_equal "$(awk '$1 == 250 { $1 = $1; print }' "$OUT")" "250 1.6645597 -4.7774327 0 -2.2812174 5.7526089"
    done
}

try_netpipe() {
    need "$1"
    # It reports on stderr.
    run_on_muster -n 2 sh -c '"$@" 2>&1' sh "$1" -i -n 20 -u 1048576
    assert_count "$OUT" 'Integrity check passed' 36
}

test_netpipe_for_open_mpi() {
    try_netpipe NPopenmpi
}

test_netpipe_for_mpich() {
    try_netpipe NPmpich2
}

test_mpi4py() {
    /usr/bin/python3 -c 'import mpi4py' 2>/dev/null || skip "python3-mpi4py is not installed"
    run_on_muster -n 2 /usr/bin/python3 -c \
        'from mpi4py import MPI; print(MPI.COMM_WORLD.allreduce(MPI.COMM_WORLD.rank + 1))'
    assert_lines 3 3
}
