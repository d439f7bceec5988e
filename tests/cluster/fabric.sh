# shellcheck shell=bash
# The choice of network between hosts, whose adapters are a made-up tree in /sys/class and /dev.
# shellcheck source=tests/cluster/cluster.bash
. "$SOURCE/tests/cluster/cluster.bash"
# shellcheck source=tests/fabric/fabric.bash
. "$SOURCE/tests/fabric/fabric.bash"

# give_adapters HOST NAME...: in place of whatever this machine has.
give_adapters() {
    local class=$TESTBED_DIR/$1-class name
    mkdir "$class"
    for name in "${@:2}"; do
        mkdir -p "$class/infiniband/$name"/{device,ports/1}
        echo DRIVER=mlx5_core >"$class/infiniband/$name/device/uevent"
        echo '4: ACTIVE' >"$class/infiniband/$name/ports/1/state"
        echo InfiniBand >"$class/infiniband/$name/ports/1/link_layer"
    done
    chmod -R a+rX "$class"
    testbed on "$1" mount --bind "$class" /sys/class
    testbed on "$1" sh -ec 'mkdir -p /run/dev/infiniband /run/dev/shm; : >/run/dev/infiniband/uverbs0
        cp -a /dev/null /dev/zero /dev/urandom /dev/tty /run/dev; ln -s /proc/self/fd /run/dev/fd
        mount --bind /run/dev /dev'
}

# strictly [VARIABLE=VALUE...] COMMAND...: with the strict libfabric, and as root, who may lock any
# amount of memory.
strictly() {
    testbed on tb0 env LD_LIBRARY_PATH="$PWD/strict" STRICT_INTERFACE=eth0 "$@" || return
}

# across HOSTS [VARIABLE=VALUE...]
across() {
    run strictly "${@:2}" "$PREFIX/bin/mpiexec" -host "$1" ./fabric
}

test_the_hosts_adapters_decide() {
    (((16#$(awk '/^CapEff/ { print $2 }' /proc/self/status) >> 14) & 1)) ||
        skip "this test needs the capability to lock memory"
    cluster_up 2
    cp -r "$PROGRAMS/fabric" "$BUILD/tests/strict" .
    chmod -R a+rX fabric strict
    give_adapters tb0 mlx5_0 mlx5_1
    give_adapters tb1 mlx5_1
    give_adapters tb2

    across tb0,tb1
    assert_success
    assert_ways 2 'libfabric rdma rdma'

    across tb0:2,tb1,tb2 STRICT_REPORT=1 # ranks take turns at the adapters, and tb2 uses TCP
    assert_success
    assert_equal "$(grep ^opened "$OUT" | sort | xargs)" 'opened mlx5_0 opened mlx5_1 opened mlx5_1'
    assert_count "$OUT" '^libfabric ' 1

    across tb0,tb1 MUSTER_OFI_PROVIDER=none STRICT_REPORT=1
    assert_lines 'other packets packets' 'other packets packets'

    across tb0,tb1 STRICT_FAULT=domain STRICT_HOST=tb1
    assert_report 0 'TCP is used' 'on tb1' 'fi_domain: No such device'
    assert_ways 2 'other packets packets'

    across tb0,tb1 STRICT_FAULT=silence MUSTER_CONNECT_TIMEOUT=1
    assert_report 0 'TCP is used' 'cannot reach rank 1 on tb1'
    assert_ways 2 'other packets packets'

    run testbed run prlimit --memlock=65536 "$PREFIX/bin/mpiexec" -host tb0,tb2 ./fabric
    assert_report 0 'TCP is used' 'on tb0' 'ulimit -Hl' memlock
    assert_ways 2 'other packets packets'

    run testbed run env MUSTER_OFI_PROVIDER=tcp "$PREFIX/bin/mpiexec" -host tb0,tb1,tb2 ./fabric
    assert_success
    assert_ways 3 'libfabric rdma rdma'

    run strictly "$PREFIX/bin/muster" doctor -host tb0,tb1
    assert_count "$OUT" '^tb0 .* InfiniBand \(mlx5_0, mlx5_1\), eth0 ' 1
    assert_count "$OUT" '^tb0 - tb1 .* through libfabric$' 1

    run strictly STRICT_FAULT=domain "$PREFIX/bin/muster" doctor -host tb0,tb1
    assert_status 1
    assert_count "$OUT" 'TCP is used' 1
}
