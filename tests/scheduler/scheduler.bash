# shellcheck shell=bash
# A cluster with a scheduler takes seconds to bring up, so each test runs a group of steps on one.
# shellcheck source=tests/cluster/cluster.bash
. "$SOURCE/tests/cluster/cluster.bash"

# tb1 and tb2 are its nodes.
slurm_up() {
    need slurmctld slurmd srun munged
    (($(nproc) >= 2)) || skip "the nodes need two CPUs"
    TESTBED_CPUS=2 scheduler_up slurm ${WITH_CGROUPS:+cgroup}
}

condor_up() {
    need_root
    need patchelf
    testbed get-condor >&2 || skip "HTCondor could not be fetched"
    TESTBED_CPUS=2 scheduler_up condor
}

scheduler_up() {
    cluster_up 2 "$@"
    install -m 755 "$PROGRAMS/task" .
}

# The ordinary user on tb0, with Muster on PATH. The test programs look for its library in the
# build tree, which that user may not see.
as_user() {
    testbed run env PATH="$PREFIX/bin:$(<"$TESTBED_DIR/path")" LD_LIBRARY_PATH="$PREFIX/lib" "$@"
}

# A job has to queue while the last one is still being cleared away, and srun would say so.
srun() {
    as_user srun --quiet "$@"
}

# condor_submit_script SLOTS LINE...: runs standard input in each slot, on a shared file system.
condor_submit_script() {
    rm -f mpi.*
    { printf '#!/bin/sh\nexport PATH=%s/bin:/usr/bin:/bin\n' "$PREFIX" && cat; } >script
    chmod 755 script
    # shellcheck disable=SC2016 # HTCondor expands these
    printf '%s\n' 'universe = parallel' 'executable = script' "machine_count = $1" "${@:2}" \
        'should_transfer_files = no' 'output = mpi.out.$(Node)' 'error = mpi.err.$(Node)' \
        'log = mpi.log' queue >job
    as_user condor_submit -terse job >/dev/null
}

# steps FUNCTION...: names each before it runs, and checks that it leaves nothing behind.
steps() {
    local step
    for step; do
        echo "step $step, after $SECONDS s"
        rm -f pid.* go
        $step
        await nothing_is_left
    done
}

# assert_hosts HOST...: where ring's ranks ran, in their order.
assert_hosts() {
    assert_equal "$(sort -k2n "$OUT" | sed 's/.* on //' | xargs)" "$*"
}

# Writes the input for an hpcc of three ranks.
prepare_hpcc() {
    need hpcc
    local sample=/usr/share/doc/hpcc/examples/_hpccinf.txt
    [[ -r $sample ]] || skip "$sample is not installed"
    sed -E 's/^[0-9]+( +Ns)/100\1/; s/^[0-9]+( +Ps)/1\1/; s/^[0-9]+( +Qs)/3\1/' $sample >hpccinf.txt
}

assert_hpcc_passed() {
    assert_count hpccoutf.txt '^(Success=1|CommWorldProcs=3|PTRANS_residual=0)$' 3
    assert_lacks hpccoutf.txt FAILED
    rm hpccoutf.txt
}

# build_pmi_user 1|2: makes ./pmi_user, linked with libpmi or libpmi2 from the prefix, if any.
build_pmi_user() {
    local library=pmi
    (($1 == 1)) || library=pmi2
    cc -Wall -Wextra -Werror "$SOURCE/tests/scheduler/${library}_user.c" -I"$BUILD/include" \
        -L"$BUILD/lib" -l$library -Wl,-rpath,"${PREFIX:-$BUILD}/lib" -o pmi_user
}
