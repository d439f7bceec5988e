# shellcheck shell=bash
# A rank, an agent or mpiexec is killed, or a link cut, in each phase of a job (trials.py).
# CHECK_TRIALS asks for so many seeds from CHECK_SEED on, in place of each case's few. Those few
# leave out the faults that only a timeout can reveal.
# Exclusive: scheduler
# shellcheck source=tests/scheduler/scheduler.bash
. "$SOURCE/tests/scheduler/scheduler.bash"

# prepare_seats COUNT
prepare_seats() {
    need python3
    seats=$1
    install -m 755 "$PROGRAMS/phases" "$SOURCE/tests/faults/seat" .
    install -d -m 777 trials
    local seat
    for ((seat = 0; seat < seats; seat++)); do mkfifo -m 666 "orders.$seat"; done
}

# trials WAY SEED...
trials() {
    local seeds=("${@:2}") first=${CHECK_SEED:-0}
    [[ -z ${CHECK_TRIALS-} ]] || mapfile -t seeds < <(seq "$first" $((first + CHECK_TRIALS - 1)))
    python3 -B "$SOURCE/tests/faults/trials.py" "$1" "$seats" "${seeds[@]}"
    assert_equal "$(on_each ipcs -m | grep -c tbuser || true)" 0
}

test_under_ssh() {
    cluster_up 3
    prepare_seats 1
    as_user setsid -f ./seat &>/dev/null
    trials ssh 0 1 2 4 13
}

test_in_a_batch_script() {
    slurm_up
    prepare_seats 1
    as_user sbatch --quiet -N2 -n4 -o /dev/null seat
    trials slurm 1 8 14
}

# in_an_allocation WAY
in_an_allocation() {
    slurm_up
    prepare_seats 1
    as_user setsid -f salloc --quiet -N2 -n4 ./seat &>/dev/null
    trials "$@"
}

# in_slots COUNT SEED...
in_slots() {
    TESTBED_SLOTS=$(($1 / 2)) condor_up
    prepare_seats "$1"
    condor_submit_script "$1" "request_cpus = $((4 / $1))" <<<'exec ./seat'
    trials condor "${@:2}"
}

test_under_htcondor() {
    in_slots 2 2 9 12
}

# These three are for long runs only.
under_salloc() {
    in_an_allocation slurm
}

of_ranks_that_srun_started() {
    in_an_allocation srun
}

in_slots_that_share_machines() {
    in_slots 4
}
