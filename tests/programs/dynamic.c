/* Plays the parts in the tests of spawning, ports and sessions: dynamic PART [WORD...]. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *program, **words;
static int rank;
static MPI_Comm parent;

static int attribute(int keyval) {
    int *value = NULL, found = 0;
    MPI_Comm_get_attr(MPI_COMM_WORLD, keyval, &value, &found);
    return found ? *value : -1;
}

static void leave_mark(const char *name, const char *text) {
    char draft[64];
    snprintf(draft, sizeof draft, "draft.%s.%d", name, rank);
    FILE *file = fopen(draft, "w");
    if (!file || fprintf(file, "%s\n", text) < 0 || fclose(file) || rename(draft, name))
        abort();
}

static void await_mark(const char *name) {
    while (access(name, F_OK))
        usleep(5000);
}

static MPI_Comm spawn(int size) {
    MPI_Comm children;
    MPI_Comm_spawn(program, words, size, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children,
                   MPI_ERRCODES_IGNORE);
    return children;
}

/* One command of two processes for each host that is named; with none, as many as fit. */
static void places(void) {
    char host[MPI_MAX_PROCESSOR_NAME];
    MPI_Comm children;
    MPI_Info hints[2];
    int size = 0;
    if (parent != MPI_COMM_NULL) {
        MPI_Get_processor_name(host, &size);
        printf("child %d on %s app %d\n", rank, host, attribute(MPI_APPNUM));
        return;
    }
    for (int i = 0; words[1] && i < 2; i++) {
        MPI_Info_create(&hints[i]);
        MPI_Info_set(hints[i], "host", words[1 + i]);
    }
    if (words[1])
        MPI_Comm_spawn_multiple(2, (char *[]){program, program}, (char **[]){words, words},
                                (int[]){2, 2}, hints, 0, MPI_COMM_WORLD, &children,
                                MPI_ERRCODES_IGNORE);
    else
        children = spawn(attribute(MPI_UNIVERSE_SIZE) - 1);
    MPI_Comm_remote_size(children, &size);
    printf("remote size %d\n", size);
}

/* The children print only once their parent has finalised, and then exit with the given status. */
static void outlive(void) {
    MPI_Comm other = parent == MPI_COMM_NULL ? spawn(2) : parent;
    MPI_Comm_disconnect(&other);
    MPI_Finalize();
    if (parent == MPI_COMM_NULL) {
        leave_mark("finalised", "");
        exit(0);
    }
    await_mark("finalised");
    usleep(700000); /* longer than mpiexec waits for what a rank leaves behind */
    printf("child %d is done\n", rank);
    exit((int)strtol(words[1], NULL, 10));
}

/* The last child, or the parent, dies or aborts while all the others stay outside MPI. */
static void fail(void) {
    int is_child = parent != MPI_COMM_NULL;
    MPI_Barrier(is_child ? parent : spawn(2));
    if (strcmp(words[1], is_child ? "child" : "parent") == 0 && rank == is_child) {
        if (words[2])
            MPI_Abort(MPI_COMM_WORLD, (int)strtol(words[2], NULL, 10));
        raise(SIGKILL);
    }
    for (;;)
        pause();
}

/* Only a window or a file still connects the jobs when the child dies. */
static void linger(void) {
    int is_child = parent != MPI_COMM_NULL;
    MPI_Comm between = is_child ? parent : spawn(1), merged;
    MPI_Win window = MPI_WIN_NULL;
    MPI_File file = MPI_FILE_NULL;
    MPI_Intercomm_merge(between, is_child, &merged);
    if (strcmp(words[1], "file") == 0)
        MPI_File_open(merged, "file", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    else
        MPI_Win_create_dynamic(MPI_INFO_NULL, merged, &window);
    MPI_Comm_disconnect(&merged);
    MPI_Comm_disconnect(&between);
    if (!is_child)
        leave_mark("disconnected", "");
    await_mark("disconnected");
    if (is_child)
        raise(SIGKILL);
    file == MPI_FILE_NULL ? MPI_Win_free(&window) : MPI_File_close(&file);
}

static void sum_up(MPI_Comm between, int high) {
    MPI_Comm merged;
    int own, size, sum;
    if (words[1] && strcmp(words[1], "die") == 0)
        raise(SIGKILL);
    MPI_Intercomm_merge(between, high, &merged);
    MPI_Comm_rank(merged, &own);
    MPI_Comm_size(merged, &size);
    MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, merged);
    printf("size %d sum %d\n", size, sum);
    MPI_Comm_free(&merged);
    MPI_Comm_disconnect(&between);
}

/* Both leave the port's name in a file, and publish it under the name of their folder. */
static void server(void) {
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm between;
    if (rank == 0) {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Publish_name(getenv("PWD"), MPI_INFO_NULL, port);
        leave_mark("port", port);
    }
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &between);
    sum_up(between, 0);
}

static void client(void) {
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm between;
    await_mark("port");
    FILE *file = fopen("port", "r");
    if (!file || !fgets(port, sizeof port, file) || fclose(file))
        abort();
    if (words[1] && strcmp(words[1], "look") == 0)
        MPI_Lookup_name(getenv("PWD"), MPI_INFO_NULL, port);
    MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &between);
    sum_up(between, 1);
}

static void names(void) {
    char port[MPI_MAX_PORT_NAME] = "";
    if (rank == 0)
        MPI_Publish_name("service", MPI_INFO_NULL, "its port");
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Lookup_name("service", MPI_INFO_NULL, port);
    printf("found %s\n", port);
}

/* In a session alone: "self" is right, "world" uses MPI_COMM_WORLD, "open" never finalises, and
 * "all" needs every rank. */
static int session(void) {
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    for (int round = 0; round < 2; round++) {
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        MPI_Group_from_session_pset(session, strcmp(words[1], "all") ? "mpi://SELF" : "mpi://WORLD",
                                    &group);
        MPI_Comm_create_from_group(group, "", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
        MPI_Barrier(strcmp(words[1], "world") ? comm : MPI_COMM_WORLD);
        if (round == 0 || strcmp(words[1], "open") != 0)
            MPI_Session_finalize(&session);
    }
    return 0;
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*play)(void);
    } parts[] = {{"places", places}, {"outlive", outlive}, {"fail", fail},  {"linger", linger},
                 {"server", server}, {"client", client},   {"names", names}};
    program = arguments[0];
    words = arguments + 1;
    if (count < 2)
        return 2;
    if (strcmp(words[0], "session") == 0)
        return session();
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_get_parent(&parent);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (strcmp(words[0], parts[i].name) == 0)
            parts[i].play();
    return MPI_Finalize();
}
