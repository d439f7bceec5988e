# shellcheck shell=bash
# Real programs, built for Open MPI, on three hosts with 2, 1 and 3 ranks.
# shellcheck source=tests/cluster/cluster.bash
. "$SOURCE/tests/cluster/cluster.bash"

test_hpcc() {
    need hpcc
    local sample=/usr/share/doc/hpcc/examples/_hpccinf.txt
    [[ -r $sample ]] || skip "$sample is not installed"
    cluster_up 2
    sed -E 's/^[0-9]+( +Ns)/300\1/; s/^[0-9]+( +Ps)/2\1/; s/^[0-9]+( +Qs)/3\1/' $sample >hpccinf.txt
    run mpiexec -host tb0:2,tb1:1,tb2:3 hpcc
    assert_success
    assert_equal "$(grep -E '^(Success|CommWorldProcs|PTRANS_residual)=' hpccoutf.txt | xargs)" \
        'Success=1 CommWorldProcs=6 PTRANS_residual=0'
    assert_lacks hpccoutf.txt FAILED
}

test_lammps() {
    need lmp
    local input=/usr/share/lammps/examples/melt/in.melt
    [[ -r $input ]] || skip "$input is not installed"
    cluster_up 2
    run mpiexec -host tb0:2,tb1:1,tb2:3 lmp -in $input -log none
    assert_success
    assert_contains "$OUT" 'on 6 procs for 250 steps'
    assert_count "$OUT" '^ +250 .* -2\.2812174 ' 1
}
