# shellcheck shell=bash
# What is made from the tables of options and settings agrees with them.

test_settings_page_is_current() {
    "$SOURCE/packaging/manual.py" settings >current
    diff "$SOURCE/docs/settings.md" current || fail "docs/settings.md is out of date: run 'make docs'"
}

test_man_pages_have_every_option_setting_and_command() {
    need man
    for page in mpirun muster mpicxx; do
        run env MANWIDTH=1000 LC_ALL=C man --warnings "$page"
        assert_success
        cp "$OUT" $page.text
    done
    for word in $(mpiexec --help | grep -oE '^  -[^ ,]+') $(muster info | grep -oE '^MUSTER_\w+'); do
        assert_contains mpirun.text "       $word"
    done
    assert_contains mpirun.text 'MUSTER_NET=auto'
    for word in $(muster --help | grep -oE '^  [a-z]+'); do assert_contains muster.text "       $word"; done
    assert_contains mpicxx.text MUSTER_CXX
}

# offered FUNCTION WORD...: what completion offers for the last word.
offered() {
    # shellcheck disable=SC2016 # the inner shell expands these
    bash -c '. "$BUILD/share/bash-completion/completions/muster"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        "$0" "$1" "${@: -1}" "${@: -2:1}"
        echo "${COMPREPLY[*]}"' "$@"
}

test_completion() {
    assert_equal "$(offered _muster_mpiexec mpiexec --mach)" --machinefile
    assert_equal "$(offered _muster_mpiexec mpiexec --set kill_d)" kill_delay=
    assert_equal "$(offered _muster muster inf)" info
}
