# shellcheck shell=bash
# Windows whose members are partly near and partly far, so that both kinds of access meet.
# shellcheck source=tests/cluster/cluster.bash
. "$SOURCE/tests/cluster/cluster.bash"

test_windows_span_hosts() {
    cluster_up 1
    for program in atomics epochs transfers objects; do
        install -m 755 "$BUILD/tests/mpi/rma/$program" .
        run mpiexec -host tb0:2,tb1:1 "./$program"
        assert_success
    done
}
