# shellcheck shell=bash
# Each model holds with the memory orders that the code has now, and fails with each of its flaws.

check_model() {
    need spin
    run "$SOURCE/tests/models/check.py" "$SOURCE/tests/models/$1.pml"
    assert_success
    assert_count "$OUT" 'holds in .* fails with each of [1-9]' 1
}

test_ring() {
    check_model ring
}

test_shuttles() {
    check_model shuttles
}

test_inbox() {
    check_model inbox
}

test_doorbell() {
    check_model doorbell
}

test_fetch() {
    check_model fetch
}

test_board() {
    check_model board
}

test_window_locks() {
    check_model window_locks
}

test_window_epochs() {
    check_model window_epochs
}

test_window_updates() {
    check_model window_updates
}

test_deadlock() {
    check_model deadlock
}

test_a_weaker_order_in_the_code_fails_its_model() {
    need spin
    mkdir -p tests src/net
    cp -r "$SOURCE/tests/models" tests
    sed s/memory_order_release/memory_order_relaxed/ "$SOURCE/src/net/ring.h" >src/net/ring.h
    run tests/models/check.py tests/models/ring.pml
    assert_failure
    assert_contains "$ERR" 'ring.pml does not hold'
}
