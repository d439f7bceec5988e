# shellcheck shell=bash
# Files in a folder that the hosts share, with aggregators and a shared pointer on another host.
# shellcheck source=tests/cluster/cluster.bash
. "$SOURCE/tests/cluster/cluster.bash"

test_files_and_partitions_span_hosts() {
    cluster_up 1
    for program in io/views io/pointers io/failures part/partitions; do
        install -m 755 "$BUILD/tests/mpi/$program" .
        run mpiexec -host tb0:2,tb1:1 "./${program#*/}"
        assert_success
    done
}
