# shellcheck shell=bash
# Gives a test its own testbed: the head tb0 and further hosts, with real sshd.
# shellcheck source=tests/support/jobs.bash
. "$SOURCE/tests/support/jobs.bash"
PATH=$PATH:/usr/sbin:/sbin

testbed() {
    "$SOURCE/tests/cluster/testbed" "$@"
}

# cluster_up HOSTS [FEATURE...]: leaves the test in the user's home, which all hosts share. The test programs
# are there too, and Muster is in $PREFIX, on no host's PATH: the user may not see the build tree.
cluster_up() {
    ((EUID == 0)) || skip "the testbed needs root, for its namespaces"
    need ip ssh sshd nsenter
    unshare --net --mount --pid --fork true 2>/dev/null || skip "namespaces are not allowed here"
    export TESTBED_NAME=${SCRATCH##*/}
    export TESTBED_DIR=/var/tmp/$TESTBED_NAME
    trap 'cd / && testbed down' EXIT
    testbed up "$1" ssh "${@:2}"
    last_host=$1 PREFIX=$TESTBED_DIR/muster
    cd "$TESTBED_DIR/home/tbuser" || return
    mkdir "$PREFIX"
    cp -a "$BUILD/bin" "$BUILD/lib" "$PREFIX"
    cp "$PROGRAMS"/{ring,scenario} .
    mkdir .config
    echo 'start_timeout = 300' >.config/muster.conf # on a busy machine, a login takes its time
    chmod -R a+rX "$PREFIX" ring scenario .config
}

# Muster's, as the ordinary user on tb0.
mpiexec() {
    testbed run "$PREFIX/bin/mpiexec" "$@" || return # keeps the ERR trap out of its stderr
}

# on_each COMMAND...: runs it as root on every host.
on_each() {
    local number
    for ((number = 0; number <= last_host; number++)); do testbed on "tb$number" "$@"; done
}

# put_in_etc FILE: replaces that file on every host with standard input.
put_in_etc() {
    cat >"$TESTBED_DIR/replacement"
    on_each cp "$TESTBED_DIR/replacement" "/etc/$1"
}

# signal_mpiexec SIGNAL HOST front|agent: one of the two processes that mpiexec is on a host.
signal_mpiexec() {
    local front pid
    front=$(testbed on "$2" pgrep -ox mpiexec)
    pid=$(testbed on "$2" pgrep -P "$front" -x mpiexec)
    [[ $3 == agent ]] || pid=$front
    testbed on "$2" kill "-$1" "$pid"
}

# A host that was cut off keeps its sshd, which is not the job's.
nothing_is_left() {
    local processes
    processes=$(on_each ps -e -o user=,stat=,comm=)
    ! grep -E '^tbuser +[^Z ]' <<<"$processes" | grep -qv ' sshd' &&
        [[ -z $(on_each find /dev/shm /tmp -user tbuser) ]]
}
