# shellcheck shell=bash
# muster doctor, --check and --profile on hosts with real logins and links.
# shellcheck source=tests/cluster/cluster.bash
. "$SOURCE/tests/cluster/cluster.bash"

doctor() {
    testbed run "$PREFIX/bin/muster" doctor "$@" || return
}

test_doctor_names_each_fault() {
    need tc
    cluster_up 3
    run doctor -host 'tb[1-3]'
    assert_success
    assert_count "$OUT" '^tb[1-3] .* eth0 10\.77\.0\.' 3
    assert_count "$OUT" '^tb[1-3] - tb[1-3] +[0-9.]+ us +[0-9.]+ MB/s$' 3
    assert_contains "$OUT" 'No problem found.'

    testbed on tb2 tc qdisc add dev eth0 root tbf rate 40mbit burst 32kb latency 100ms
    testbed link tb3 down
    testbed on tb0 ip neighbour flush all # so that the login fails soon, with no timeout of ours
    run doctor -host 'tb[1-3]'
    assert_status 1
    assert_count "$OUT" '^Problem: tb3$' 1
    assert_count "$OUT" '^tb1 - tb2 ' 1
    assert_contains "$OUT" 'The bandwidth is below 50 MB/s.'
}

test_doctor_finds_a_firewall() {
    need nft
    cluster_up 2
    on_each nft 'table inet wall { chain input { type filter hook input priority 0
        iif eth0 tcp flags & (syn | ack) == syn tcp dport != 22 drop; }; }'
    run doctor --set connect_timeout=1 -host tb1,tb2
    assert_status 1
    assert_contains "$OUT" 'Problem: messages between ranks'
    assert_contains "$OUT" PORT_RANGE
}

test_check_and_profile_across_hosts() {
    cluster_up 2
    install -m 755 "$PROGRAMS/mismatch" .
    run mpiexec --check --profile=page.html -host tb1:2,tb2:2 ./mismatch none
    assert_status 0
    assert_contains page.html '"host":"tb2"'
    run mpiexec --check -host tb1:2,tb2:2 ./mismatch root
    assert_report 1 'rank 3 names root 1'
    run mpiexec --check -host tb1:2,tb2:2 ./mismatch wildcard
    assert_report 1 'mismatched datatypes on rank 3 on tb2'
}
