# shellcheck shell=bash
# What a test function can call. Any other command that fails also fails the test.
set -Eeuo pipefail
trap 'echo "FAILED: ${BASH_SOURCE[0]-}:$LINENO: status $? from: $BASH_COMMAND" >&2' ERR

OUT=$SCRATCH/stdout ERR=$SCRATCH/stderr status=0 last_command=

# fail MESSAGE...: ends the test, showing where, and what the last `run` printed.
fail() {
    local frame=0
    {
        echo "FAILED: $*"
        while caller $frame; do frame=$((frame + 1)); done | sed 's/^/  at line /'
        if [[ $last_command ]]; then
            echo "last command (status $status): $last_command"
            tail -v -n 40 "$OUT" "$ERR" | cut -c1-400
        fi
    } >&2
    exit 1
}

# skip REASON...
skip() {
    echo "SKIPPED: $*"
    exit 77
}

# need COMMAND...: skips the test unless each command is installed.
need() {
    local command
    for command; do command -v "$command" >/dev/null || skip "$command is not installed"; done
}

# For a case that limits the address space, or uses more than the standard ABI's library.
need_plain_build() {
    [[ -z ${SANITIZED-} ]] || skip "this test needs the whole build, without sanitizers"
}

need_root() {
    ((EUID == 0)) || skip "this test needs root"
}

# run COMMAND...: keeps its exit status in $status and its output in the files $OUT and $ERR.
run() {
    last_command=$* status=0
    "$@" >"$OUT" 2>"$ERR" || status=$?
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
    [[ $1 == "$2" ]] || fail "got '$1', expected '$2'"
}

assert_status() {
    ((status == $1)) || fail "exit status $status, expected $1"
}

# Status 0, and nothing on stderr.
assert_success() {
    assert_status 0
    [[ ! -s $ERR ]] || fail "stderr is not empty"
}

assert_failure() {
    ((status != 0)) || fail "exit status 0, expected a failure"
}

# assert_output TEXT: all of stdout, but for final newlines.
assert_output() {
    assert_equal "$(<"$OUT")" "$1"
}

# assert_lines LINE...: stdout is exactly these lines, in any order.
assert_lines() {
    assert_equal "$(sort "$OUT")" "$(printf '%s\n' "$@" | sort)"
}

# assert_contains FILE TEXT
assert_contains() {
    grep -qF -- "$2" "$1" || fail "${1##*/} lacks '$2'"
}

# assert_lacks FILE TEXT
assert_lacks() {
    [[ -r $1 ]] || fail "cannot read $1"
    ! grep -qF -- "$2" "$1" || fail "${1##*/} contains '$2'"
}

# assert_count FILE PATTERN N: exactly N lines match the extended regular expression.
assert_count() {
    local count
    count=$(grep -cE -- "$2" "$1" || true)
    [[ $count == "$3" ]] || fail "${1##*/} has $count lines that match '$2', expected $3"
}

# assert_ring N: the last `run` was a job of N ranks of ring, and it passed.
assert_ring() {
    assert_success
    assert_equal "$(sed 's/ on .*//' "$OUT" | sort -k2n)" \
        "$(seq -f "rank %g of $1 sum $(($1 * ($1 - 1) / 2))" 0 $(($1 - 1)))"
}

# await COMMAND...: repeats it until it succeeds, for up to 120 seconds.
await() {
    local deadline=$((SECONDS + 120))
    until "$@"; do
        ((SECONDS < deadline)) || fail "still not true after 120 s: $*"
        sleep 0.02
    done
}
