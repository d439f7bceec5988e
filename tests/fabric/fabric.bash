# shellcheck shell=bash
# shellcheck source=tests/support/jobs.bash
. "$SOURCE/tests/support/jobs.bash"

# From here on, jobs get the libfabric of strict.c.
be_strict() {
    export LD_LIBRARY_PATH=$BUILD/tests/strict MUSTER_OFI_PROVIDER=verbs
}

# assert_ways N WAYS: the last `run` was N ranks of the program fabric, and each printed WAYS.
assert_ways() {
    assert_status 0
    assert_equal "$(grep -v '^opened' "$OUT" | uniq -c | xargs)" "$1 $2"
}

# within_64_kib COMMAND...: with that limit on locked memory, which then binds even root.
within_64_kib() {
    local without=()
    ((EUID != 0)) || without=(setpriv --bounding-set -ipc_lock --inh-caps -ipc_lock)
    STRICT_LOCKS=1 prlimit --memlock=65536 "${without[@]}" "$@"
}
