# shellcheck shell=bash disable=SC2016 # gdb and the ranks expand what is in single quotes
# Sanitized: yes
# Looking into a job: muster ps and stack, the time limit, crashes, and parallel debuggers.
# shellcheck source=tests/support/deadlocks.bash
. "$SOURCE/tests/support/deadlocks.bash"

# Rank 0 reads descriptor 3, and three others wait for it.
start_reading_job() {
    mkfifo input
    exec 3<>input
    mpiexec -n 4 "$PROGRAMS/deadlock" reads <input >job.out 2>&1 &
    job=$!
    await shows_three_blocked
}

shows_three_blocked() {
    run muster stack "$job"
    grep -q 'Ranks 1-3 on .*: blocked in MPI_Finalize' "$OUT" && grep -qF "$(line_of reads)" "$OUT"
}

finish_reading_job() {
    echo x >&3
    finish
    assert_equal "$status $(<job.out)" '0 '
}

test_ps_and_stack_show_a_running_job() {
    start_reading_job
    assert_success
    assert_count "$OUT" '^  Rank 0 on .*: outside MPI$' 1
    assert_contains "$OUT" 'waits for rank 0 in a collective on MPI_COMM_WORLD'
    run muster ps
    assert_count "$OUT" "^ *$job +4 +1 +0:0[0-9]:[0-9]{2}  $PROGRAMS/deadlock reads\$" 1
    finish_reading_job
    run muster ps
    assert_count "$OUT" "^ *$job " 0
    run muster stack "$job"
    assert_report 1 "you have no job $job"
    run muster stack all
    assert_report 2 'takes the number of one job'
}

test_another_user_sees_no_job() {
    need_root
    need setpriv python3
    start_reading_job
    local nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups) desk
    cp "$BUILD/bin/muster" .
    run "${nobody[@]}" ./muster stack "$job"
    assert_report 1 "you have no job $job"
    desk=$(ss -xlp | grep "pid=$(pgrep -P "$job")," | grep -o 'muster-desk[^ ]*')
    local call='import socket, sys
desk = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
desk.connect("\0" + sys.argv[1])
print(bool(desk.recv(999)))'
    run /usr/bin/python3 -c "$call" "$desk"
    assert_output True
    run "${nobody[@]}" /usr/bin/python3 -c "$call" "$desk"
    assert_output False
    finish_reading_job
}

# How far the ranks have come after a second depends on the machine's load.
test_the_time_limit_shows_where_the_ranks_are() {
    local seconds
    for seconds in 1 4 16; do
        run mpiexec --timeout $seconds -n 3 "$PROGRAMS/deadlock" sleeps 600
        assert_report 110 'time limit' 'Rank'
        ! grep -q 'Ranks 1-2 on .*: blocked in MPI_Finalize' "$ERR" || break
    done
    assert_contains "$ERR" 'blocked in MPI_Finalize'
    assert_count "$ERR" '^      at deadlock.c:[0-9]+ in sleeps$' 1
}

test_a_crash_shows_the_stack_in_its_core_file() {
    need_plain_build
    [[ $(</proc/sys/kernel/core_pattern) != *[/\|@]* ]] || skip "core files go elsewhere"
    ulimit -Sc unlimited || skip "core files are not allowed"
    mkdir folder
    run mpiexec -wdir folder -n 3 "$PROGRAMS/deadlock" crashes
    assert_report 139 'rank 2 died' 'signal 11' 'Stack of rank 2' "$(line_of crashes) crashes"
    ulimit -c 0
    run mpiexec -wdir folder -n 3 "$PROGRAMS/deadlock" crashes
    assert_report 139 'rank 2 died' 'ulimit -c'
    assert_lacks "$ERR" 'Stack of'
}

debug() {
    run gdb -q -nx -batch -iex 'set debuginfod enabled off' -iex 'set auto-solib-add off' "$@"
}

show_rank() {
    local entry="MPIR_proctable[$1]"
    printf 'printf "rank %d %s", %s' "$1" '%s %s %d\n' \
        "$entry.host_name, $entry.executable_name, $entry.pid"
}

test_a_debugger_starts_a_job_and_finds_its_ranks_held() {
    need gdb
    debug -ex 'break main' -ex run -ex 'set var MPIR_being_debugged = 1' \
        -ex 'break MPIR_Breakpoint' -ex continue \
        -ex 'printf "state %d size %d\n", MPIR_debug_state, MPIR_proctable_size' \
        -ex "$(show_rank 1)" -ex 'shell sleep 0.5; ls pid.? >early; touch go' -ex continue \
        --args mpiexec -n 2 "$PROGRAMS/scenario" stuck
    assert_contains "$OUT" 'state 1 size 2'
    assert_contains "$OUT" "rank 1 $(hostname) $PROGRAMS/scenario $(<pid.1)"
    assert_contains "$OUT" 'exited normally'
    assert_equal "$(<early)" ''
}

table_names_rank_1() {
    debug -p "$job" -ex "$(show_rank 1)"
    ! grep -q 'Operation not permitted' "$ERR" || { touch go && skip "attaching is not allowed"; }
    grep -q "^rank 1 .* $(<pid.1)\$" "$OUT"
}

test_a_debugger_attaches_to_a_job_of_scripts() {
    need gdb
    mpiexec -n 2 sh -c '"$0" stuck; true' "$PROGRAMS/scenario" &
    job=$!
    await all_exist pid.0 pid.1
    await table_names_rank_1
    touch go
    finish
    assert_status 0
}
