# shellcheck shell=bash disable=SC2016 # none of this may be expanded
# What a user writes reaches other hosts as text, never as a command or an option.
# shellcheck source=tests/cluster/cluster.bash
. "$SOURCE/tests/cluster/cluster.bash"

ODD=$'-x "a" \'b\' \\c; `touch obeyed` $(touch obeyed) ! * ~ %h\nnext line'

test_arguments_variables_and_paths() {
    cluster_up 2
    local prefix=$PWD/${ODD//\$/} # the dynamic loader would expand that sign
    mkdir -m 755 -- "$ODD" "$prefix"
    cp -a "$PREFIX/bin" "$PREFIX/lib" "$prefix"
    printf '#!/bin/sh\nprintf "%%s|" "${0##*/}" "${PWD##*/}" "$GIVEN" "$KEPT" "$@" >~/got.$PMI_RANK\n' \
        >"./$ODD/$ODD"
    chmod 755 "./$ODD/$ODD"
    run testbed run env KEPT="$ODD" "$prefix/bin/mpiexec" --set fanout=1 -host tb1,tb2 \
        -wdir "$ODD" -x GIVEN="$ODD" "./$ODD" "$ODD" '' -n
    assert_success
    assert_equal "$(<got.0)" "$ODD|$ODD|$ODD|$ODD|$ODD||-n|"
    cmp got.0 got.1
    assert_equal "$(find . -name obeyed)" ''
}

test_a_host_name_that_is_none_never_reaches_the_remote_shell() {
    printf '#!/bin/sh\necho "$1" >>called\n' >remote-shell
    chmod +x remote-shell
    export MUSTER_LAUNCHER_EXEC=$PWD/remote-shell
    local name launch=("$BUILD/bin/mpiexec")
    for name in -v -l@host user@-v host:user=-v 'a;b' 'a`b`' 'a$(b)' "a'b" 'a"b' 'a|b' 'a\b' '[-1]'; do
        run "${launch[@]}" -host "$name" true
        assert_report 2
        printf '%s\n' "$name" >hosts
        run "${launch[@]}" -f hosts true
        assert_report 2
        run env PBS_NODEFILE=hosts "${launch[@]}" true
        assert_report 2
        printf 'rank 0=%s slot=0\n' "$name" >ranks
        run "${launch[@]}" --rankfile ranks true
        assert_report 2
    done
    [[ ! -e called ]] || fail "the remote shell was called for $(<called)"
    run "${launch[@]}" -host a-b true
    assert_equal "$(<called)" a-b
}
