# shellcheck shell=bash
# The project's own tools notice what they are there for.

test_layer_check_refuses_an_upward_include() {
    mkdir -p src/{net,launch}
    printf '#include <net/if.h>\n#include "base/error.h"\n' | tee src/launch/a.c >src/net/a.c
    run "$SOURCE/scripts/check_layers.py" src
    assert_success
    echo '#include "msg/msg.h"' >>src/net/a.c
    echo '#include "type/buffer.h"' >>src/launch/a.c
    run "$SOURCE/scripts/check_layers.py" src
    assert_failure
    assert_contains "$ERR" "src/net/a.c:3: net may not include msg"
    assert_contains "$ERR" "src/launch/a.c:3: launch may not include type"
}

test_a_case_fails_on_a_failed_command_or_a_leftover_file() {
    # shellcheck disable=SC2016 # the case expands it
    echo 'fails() { false; true; }; litters() { : >"$TMPDIR/litter"; }; passes() { true; }' >cases.sh
    run "$SOURCE/tests/support/run-case" "$BUILD" cases.sh passes
    assert_success
    run "$SOURCE/tests/support/run-case" "$BUILD" cases.sh fails
    assert_status 1
    run "$SOURCE/tests/support/run-case" "$BUILD" cases.sh litters
    assert_status 1
    assert_contains "$OUT" "left in TMPDIR: litter"
}
