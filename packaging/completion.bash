# shellcheck shell=bash
# Completion for mpiexec and muster. The words come from the programs themselves.

_muster_settings() {
    muster info 2>/dev/null | sed -n 's/^MUSTER_\([A-Z_0-9]*\) .*/\L\1/p'
}

_muster_offer() {
    mapfile -t COMPREPLY < <(compgen "$@")
}

_muster_mpiexec() {
    local program=$1 word=$2 previous=$3
    if [[ $previous == --set || $previous == -set ]]; then
        _muster_offer -S = -W "$(_muster_settings)" -- "$word"
        compopt -o nospace 2>/dev/null
    elif [[ $word == -* ]]; then
        _muster_offer -W "$("$program" --help | grep -oE '^  -[^ ,]+(, -[^ ,]+)*' | tr -d ,)" -- "$word"
    elif [[ $word && $word != */* ]]; then
        _muster_offer -c -f -- "$word"
    fi
}

_muster() {
    local program=$1 word=$2
    if ((COMP_CWORD == 1)); then
        _muster_offer -W "$("$program" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p')" -- "$word"
    elif [[ ${COMP_WORDS[1]} == info ]]; then
        _muster_offer -W "$(_muster_settings)" -- "$word"
    fi
}

complete -o default -F _muster_mpiexec mpiexec mpirun
complete -o default -F _muster muster
