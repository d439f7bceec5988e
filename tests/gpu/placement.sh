# shellcheck shell=bash disable=SC2016 # the ranks expand what is in single quotes
# --gpus-per-rank, on two packages of two cores. GPUs 2 and 3 are on the first, 0 and 1 on the
# second. A graphics chip and a switch of NVIDIA's are there too.
unset OMP_NUM_THREADS CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER
export MUSTER_TOPOLOGY=$SOURCE/tests/launch/machines/four-gpus.xml

# assert_given EXPECTED OPTION...: the GPUs of each rank in a dry run.
assert_given() {
    run mpiexec --dry-run "${@:2}" true
    assert_success
    assert_equal "$(grep '^rank ' "$OUT" | sort -k2n | sed -E 's/.*, GPUs? //' | xargs)" "$1"
}

test_ranks_get_their_nearest_gpus() {
    assert_given '2 3 0 1' -n 4 --gpus-per-rank 1
    assert_given '2 0 3 1' -n 4 --gpus-per-rank 1 --map-by package
    assert_given '2,3 0,1' -n 2 --gpus-per-rank 2 --map-by package
    assert_given '0' -n 1 --gpus-per-rank 1 --cpu-set 3 --bind-to core
    assert_given '0 1' -n 2 --gpus-per-rank 1 --bind-to none
}

test_gpus_are_shared_only_when_there_are_too_few() {
    assert_given '2 3 1 0' -n 4 --gpus-per-rank 1 --bind-to user:0,0,1,2
    assert_given '2 0 3 1 2 0 3 1' -n 8 --gpus-per-rank 1 --map-by package --oversubscribe
    assert_given '0,1,2,3 0,1,2,3' -n 2 --gpus-per-rank 4
}

test_only_the_gpus_that_the_job_was_given_are_used() {
    CUDA_VISIBLE_DEVICES=1,3 assert_given '3 3 1 1' -n 4 --gpus-per-rank 1
    CUDA_VISIBLE_DEVICES=GPU-a1,MIG-b2 assert_given 'GPU-a1 MIG-b2' -n 2 --gpus-per-rank 1
}

test_too_many_gpus_are_refused() {
    run mpiexec --dry-run -n 1 --gpus-per-rank 5 true
    assert_failure
    assert_contains "$ERR" 'asks for 5, but the job has 4 NVIDIA GPUs there'
    run env CUDA_VISIBLE_DEVICES=0,7,1 mpiexec --dry-run -n 1 --gpus-per-rank 2 true
    assert_failure
    assert_contains "$ERR" 'has 1 NVIDIA GPU there, with CUDA_VISIBLE_DEVICES=0,7,1'
    run mpiexec --dry-run -n 1 --gpus-per-rank 1 --topology 'package:2 core:2 pu:1' true
    assert_failure
    assert_contains "$ERR" 'the job has 0 NVIDIA GPUs there'
}

test_ranks_see_only_their_own_gpus() {
    taskset -c 0 true || skip "this test needs CPU 0"
    local show=(sh -c 'echo "$PMI_RANK $CUDA_VISIBLE_DEVICES ${CUDA_DEVICE_ORDER-}"')
    run taskset -c 0 mpiexec -n 2 --gpus-per-rank 2 "${show[@]}"
    assert_success
    assert_lines '0 2,3 PCI_BUS_ID' '1 0,1 PCI_BUS_ID'
    run env CUDA_VISIBLE_DEVICES=1,2 taskset -c 0 mpiexec -n 2 --gpus-per-rank 1 "${show[@]}"
    assert_success
    assert_lines '0 2 ' '1 1 '
}
