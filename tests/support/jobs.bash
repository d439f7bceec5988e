# shellcheck shell=bash
# For tests that act on a job while it runs.

# start COMMAND...: like `run`, but in the background. $job is its pid.
start() {
    # shellcheck disable=SC2034 # `fail` shows it
    last_command=$*
    "$@" >"$OUT" 2>"$ERR" &
    job=$!
}

# finish: waits for what `start` began, and sets $status.
# shellcheck disable=SC2034 # the assertions read it
finish() {
    status=0
    wait "$job" || status=$?
}

# all_exist FILE...
all_exist() {
    local file
    for file; do [[ -e $file ]] || return 1; done
}

# is_gone PID...: none of them runs. A zombie waits only for the system's init.
is_gone() {
    ! ps -o stat= -p "$(IFS=, && echo "$*")" | grep -qv '^Z'
}

is_stopped() {
    [[ $(ps -o stat= -p "$1") == T* ]]
}

# assert_report STATUS TEXT...: the job failed with one message of Muster's, which has these texts.
assert_report() {
    local text
    assert_status "$1"
    assert_count "$ERR" '^muster: ' 1
    for text in "${@:2}"; do assert_contains "$ERR" "$text"; done
}
