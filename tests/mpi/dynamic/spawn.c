/* Spawned jobs get their arguments and hints, work with their parents, and go unseen by wait.
 * Ranks: 1 3 */
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spanning.h"

static char *odd_words[] = {"first", ":", "", "-n", "two words; $HOME", NULL};
static volatile sig_atomic_t child_signals;

static void count_signal(int number) {
    (void)number;
    child_signals++;
}

static int attribute(int keyval) {
    int *value = NULL, found = 0;
    MPI_Comm_get_attr(MPI_COMM_WORLD, keyval, &value, &found);
    CHECK(found);
    return *value;
}

static void be_child(MPI_Comm parent, char **words) {
    char text[PATH_MAX];
    int length = 0, shared_size = 0;
    MPI_Comm merged, shared;
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_get_name(parent, text, &length);
    CHECK_TEXT(text, "MPI_COMM_PARENT");
    CHECK_EQUAL(attribute(MPI_APPNUM), world_rank / 2);
    CHECK(attribute(MPI_UNIVERSE_SIZE) > 3); /* it counts the parents */
    for (int i = 0; world_rank < 2 && odd_words[i]; i++)
        CHECK_TEXT(words[i], odd_words[i]);
    if (world_rank == 2) {
        CHECK(!words[0] && getcwd(text, sizeof text));
        CHECK_TEXT(text, "/");
        const char *value = getenv("B"), *here = getenv("HERE");
        CHECK(value && here && chdir(here) == 0);
        CHECK_TEXT(value, "2 = two");
    }
    spanning_check(parent, 1);
    MPI_Intercomm_merge(parent, 1, &merged);
    MPI_Comm_split_type(merged, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &shared);
    MPI_Comm_size(shared, &shared_size);
    CHECK_EQUAL(shared_size, 3); /* jobs share no memory */
    MPI_Comm_disconnect(&parent);
    MPI_Comm_get_parent(&parent);
    CHECK(parent == MPI_COMM_NULL);
}

/* It leaves the merged communicator for MPI_Finalize. */
static void be_parent(char *program) {
    MPI_Info hints[2] = {MPI_INFO_NULL};
    MPI_Comm children, merged, shared;
    int codes[3] = {-1, -1, -1}, root = world_size - 1, is_root = world_rank == root, size = 0;
    char here[PATH_MAX];
    CHECK(getcwd(here, sizeof here) && setenv("HERE", here, 1) == 0);
    MPI_Info_create(&hints[1]);
    MPI_Info_set(hints[1], "wdir", "/");
    MPI_Info_set(hints[1], "env", "A=1\nB=2 = two");
    MPI_Comm_spawn_multiple(is_root ? 2 : -1, is_root ? (char *[]){program, program} : NULL,
                            (char **[]){odd_words, MPI_ARGV_NULL}, is_root ? (int[]){2, 1} : NULL,
                            is_root ? hints : NULL, root, MPI_COMM_WORLD, &children, codes);
    MPI_Info_free(&hints[1]);
    CHECK(codes[0] == MPI_SUCCESS && codes[2] == MPI_SUCCESS);
    MPI_Comm_remote_size(children, &size);
    CHECK_EQUAL(size, 3);
    spanning_check(children, 0);
    MPI_Intercomm_merge(children, 0, &merged);
    MPI_Comm_split_type(merged, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &shared);
    MPI_Comm_disconnect(&children);
}

static void check_failure(const char *program, int size, const char *key, int class,
                          const char *cause) {
    MPI_Comm children = MPI_COMM_WORLD;
    MPI_Info hints;
    char text[MPI_MAX_ERROR_STRING];
    int code = MPI_SUCCESS, length = 0;
    check_case("spawning %s", program);
    MPI_Info_create(&hints);
    MPI_Info_set(hints, key, "/no/such/place");
    int error =
        MPI_Comm_spawn(program, MPI_ARGV_NULL, size, hints, 0, MPI_COMM_WORLD, &children, &code);
    MPI_Error_string(error, text, &length);
    CHECK_ERROR(error, class);
    CHECK(strstr(text, cause) && children == MPI_COMM_NULL && (code != MPI_SUCCESS || !size));
    MPI_Info_free(&hints);
}

int main(int count, char **words) {
    MPI_Comm parent;
    (void)count;
    unsetenv("CHECK_RANKS");
    signal(SIGCHLD, count_signal);
    check_start();
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL) {
        be_child(parent, words + 1);
        return check_finish();
    }
    be_parent(words[0]);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    check_failure("./absent", 1, "path", MPI_ERR_SPAWN, "absent does not exist");
    check_failure("true", 1, "wdir", MPI_ERR_SPAWN, "/no/such/place cannot be entered");
    check_failure("true", 1, "hostfile", MPI_ERR_SPAWN, "/no/such/place");
    check_failure("true", 1, "unknown", MPI_ERR_SPAWN, "ended without connecting");
    check_failure("false", 1, "unknown", MPI_ERR_SPAWN, "exited with status 1");
    check_failure("true", 0, "unknown", MPI_ERR_ARG, "maxprocs is 0");
    CHECK(wait(NULL) == -1 && errno == ECHILD && child_signals == 0);
    return check_finish();
}
