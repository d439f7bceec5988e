# shellcheck shell=bash disable=SC2016 # the remote shell expands what is in single quotes
# muster doctor and the progress of a launch, on hosts that a remote shell of our own plays.
# shellcheck source=tests/support/jobs.bash
. "$SOURCE/tests/support/jobs.bash"

# play_hosts CASES: the branches of a `case` on the host's name, which run before its command.
play_hosts() {
    printf '#!/bin/sh\ncase $1 in %s esac\nexec sh -c "$2"\n' "$1" >remote-shell
    chmod +x remote-shell
    export MUSTER_LAUNCHER_EXEC=$PWD/remote-shell MUSTER_INTERFACES=lo
}

test_this_host_by_default() {
    run muster doctor
    assert_success
    assert_count "$OUT" '^within .* us +[0-9.]+ MB/s$' 1
}

test_one_run_finds_every_bad_host() {
    play_hosts 'closed) echo "Permission denied (publickey)." >&2; exit 255;;
        tight*) ulimit -n 200; ulimit -l 32;;'
    printf '%s\n' good closed 'tight[1-2]' >hosts
    run muster doctor -f hosts
    assert_status 1
    assert_count "$OUT" '^Problem: closed$' 1
    assert_contains "$OUT" 'Permission denied'
    assert_count "$OUT" '^tight[12] .* 32 KiB +200 +lo ' 2
    assert_count "$OUT" '^Problem: tight1, tight2$' 1
    assert_contains "$OUT" 'may open 200 files, but a job of 4 ranks may need 264'
    assert_contains "$OUT" 'may lock only 32 KiB'
    assert_count "$OUT" ' - .* MB/s$' 3
}

test_another_version_is_named() {
    play_hosts 'old) sh -c "$2" | { sed -u "/[0-9]\.[0-9]*\.[0-9]/ { s/[0-9.]*$/0.0.1/; q; }"; }; exit;;'
    run muster doctor -host old
    assert_status 1
    assert_contains "$OUT" 'is Muster 0.0.1 there'
}

test_bad_arguments() {
    run muster doctor --hots a
    assert_report 2 'the nearest is --host'
    run muster doctor node01
    assert_report 2 'takes only options, not "node01"'
}

test_a_slow_launch_shows_its_progress_on_a_terminal_alone() {
    need script
    play_hosts 'slow) until [ -e "$SCRATCH/go" ]; do sleep 0.05; done;;'
    export MUSTER_START_TIMEOUT=0 TERM=xterm
    mpiexec -host quick,slow true 2>quiet &
    local unseen=$!
    mkfifo keys
    exec 3<>keys
    start sh -c 'exec script -qec "mpiexec -host quick,slow echo started" /dev/null <keys'
    await grep -qE '1 of 2 hosts ready after [0-9]+ s; waiting for slow' "$OUT"
    touch "$SCRATCH/go"
    finish
    assert_status 0
    assert_contains "$OUT" $'\r\e[Kstarted'
    wait $unseen
    assert_equal "$(<quiet)" ''
}
