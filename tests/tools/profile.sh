# shellcheck shell=bash
# Sanitized: yes
# mpiexec --profile.
# shellcheck source=tests/support/jobs.bash
. "$SOURCE/tests/support/jobs.bash"
# shellcheck source=tests/support/abis.bash
. "$SOURCE/tests/support/abis.bash"

# counts PAGE EXPRESSION: evaluates it in Python, with p the data in the page.
counts() {
    sed -n 's|^<script id="counts"[^>]*>\(.*\)</script>$|\1|p' "$1" |
        python3 -c "import json, sys; p = json.load(sys.stdin); print($2)"
}

assert_summary_of_three() {
    assert_status 0
    assert_output 'the tool saw 1 barrier'
    assert_count "$ERR" '^muster: profile of 3 ranks' 1
    assert_count "$ERR" '^  MPI_Sendrecv +3 .* 3.00 kB$' 1
    assert_count "$ERR" '^  MPI_Startall +6 .* 6.00 kB$' 1
    assert_count "$ERR" '^  MPI_Barrier +3 ' 1
    assert_count "$ERR" '^  Imbalance: [0-9]+%' 1
}

test_summary_beside_a_pmpi_tool() {
    run mpiexec --profile -n 3 "$PROGRAMS/lopsided"
    assert_summary_of_three
    assert_equal "$(ls)" ''
}

test_ranks_of_three_abis_share_a_profile() {
    need_plain_build
    build_for mpich lopsided && mv lopsided first
    build_for ompi lopsided
    run mpiexec --profile --check -n 1 ./first : -n 1 ./lopsided : -n 1 "$PROGRAMS/lopsided"
    assert_summary_of_three
}

test_page_holds_the_traffic_and_the_time() {
    mkdir elsewhere
    run mpiexec --profile=page.html --wdir elsewhere -n 3 "$PROGRAMS/lopsided"
    assert_summary_of_three
    assert_equal "$(counts page.html 'p["direct"]')" '[[0, 1, 3000, 3], [1, 2, 3000, 3], [2, 0, 3000, 3]]'
    assert_equal "$(counts page.html 'p["collective"]')" '[[0, 0, 20, 1], [1, 0, 20, 1], [2, 0, 20, 1]]'
    assert_equal "$(counts page.html 'p["ranks"][2]["elapsed"] - p["ranks"][2]["time"] >= 3e8')" True
    assert_count page.html 'https?:|src=|href=' 0
}

test_many_ranks_share_cells() {
    run mpiexec --profile=page.html -n 258 "$PROGRAMS/lopsided"
    assert_status 0
    assert_equal "$(counts page.html 'p["ranksPerCell"], p["direct"][:2], len(p["ranks"])')" \
        '2 [[0, 0, 3000, 3], [0, 1, 3000, 3]] 258'
}

test_names_stay_text() {
    local name=$'</script><!-- "\\ &amp; @PROFILE@\n<img onerror=alert(1)>'
    run mpiexec --profile=page.html -n 1 "$PROGRAMS/lopsided" "$name"
    assert_equal "$(counts page.html 'p["command"][1]')" "$name"
    assert_lacks page.html '<img'
}

test_a_bad_name_is_refused_before_the_job_runs() {
    echo precious >input.dat
    run mpiexec --profile=input.dat -n 1 "$PROGRAMS/lopsided"
    assert_report 2 input.dat 'ends in .html'
    assert_equal "$(<input.dat)" precious
    run mpiexec --profile=missing/page.html -n 1 "$PROGRAMS/lopsided"
    assert_report 2 missing/page.html 'No such file'
    assert_output ''
}

test_fortran_calls_are_counted() {
    need_plain_build
    need mpifort gfortran
    printf '%s\n' 'use mpi_f08' 'call MPI_Init()' 'call MPI_Barrier(MPI_COMM_WORLD)' \
        'call MPI_Finalize()' end >barrier.f90
    mpifort barrier.f90 -o barrier
    run mpiexec --profile -n 2 ./barrier
    assert_count "$ERR" '^  MPI_Barrier +2 ' 1
}

test_a_browser_draws_the_page() {
    need chromium
    local options=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update --user-data-dir="$PWD/browser")
    ((EUID != 0)) || options+=(--no-sandbox)
    cp "$PROGRAMS/lopsided" '<b>&x'
    mpiexec --profile=page.html -n 2 './<b>&x' '</script>' &>log
    mkdir temporary
    HOME=$PWD TMPDIR=temporary run chromium "${options[@]}" --dump-dom "file://$PWD/page.html"
    assert_contains "$OUT" '>MPI profile of &lt;b&gt;&amp;x</h1>'
    assert_contains "$OUT" '>MPI_Startall</td>'
    assert_contains "$OUT" '>Ranks with little work wait in MPI for the rest.</p>'
}
