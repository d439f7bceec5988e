/* strings.c - calls with lists of strings, or with strings whose length is an argument. */
#include "fortran/special.h"

int fortran_info_get(MPI_Info info, const char *key, int length, struct text value, int *found) {
    struct scratch scratch;
    scratch_open(&scratch);
    if (length > (int64_t)value.length)
        length = (int)value.length;
    char *string = room_for_text(&scratch, length);
    int code = C_FUNCTION(MPI_Info_get)(info, key, length, string, found);
    if (code == MPI_SUCCESS && *found)
        give_text(value, string);
    scratch_close(&scratch);
    return code;
}

/* C's lengths count the final null character. In both languages 0 only asks for the length. */
static int room_in_c(int length, struct text text) {
    return length <= 0 ? length : 1 + (length < (int64_t)text.length ? length : (int)text.length);
}

static void give_measured_text(struct text text, int *length, const char *string, int c_length) {
    if (*length > 0)
        give_text(text, string);
    *length = c_length - 1;
}

int fortran_info_get_string(MPI_Info info, const char *key, int *length, struct text value,
                            int *found) {
    struct scratch scratch;
    scratch_open(&scratch);
    int room = room_in_c(*length, value);
    char *string = room_for_text(&scratch, room);
    int code = C_FUNCTION(MPI_Info_get_string)(info, key, &room, string, found);
    if (code == MPI_SUCCESS && *found)
        give_measured_text(value, length, string, room);
    scratch_close(&scratch);
    return code;
}

int fortran_session_get_nth_pset(MPI_Session session, MPI_Info info, int n, int *length,
                                 struct text name) {
    struct scratch scratch;
    scratch_open(&scratch);
    int room = room_in_c(*length, name);
    char *string = room_for_text(&scratch, room);
    int code = C_FUNCTION(MPI_Session_get_nth_pset)(session, info, n, &room, string);
    if (code == MPI_SUCCESS)
        give_measured_text(name, length, string, room);
    scratch_close(&scratch);
    return code;
}

static struct text item_of(struct text list, size_t index) {
    return (struct text){list.characters + index * list.length, list.length};
}

/* Every stride-th string, up to the first blank one. */
static char **take_arguments(struct scratch *scratch, struct text list, size_t stride) {
    size_t count = 0;
    while (*take_text(scratch, item_of(list, count * stride)))
        count++;
    char **arguments = scratch_take(scratch, (int64_t)count + 1, sizeof *arguments);
    for (size_t i = 0; i < count; i++)
        arguments[i] = take_text(scratch, item_of(list, i * stride));
    arguments[count] = NULL;
    return arguments;
}

/* Elsewhere the lists may hold anything, and so have no end. */
static bool is_root(int root, MPI_Comm comm) {
    int rank = 0;
    return comm != MPI_COMM_NULL && PMPI_Comm_rank(comm, &rank) == MPI_SUCCESS && rank == root;
}

int fortran_comm_spawn(const char *command, struct text arguments, int processes, MPI_Info info,
                       int root, MPI_Comm comm, MPI_Comm *intercomm, int *codes) {
    struct scratch scratch;
    scratch_open(&scratch);
    char **list = MPI_ARGV_NULL;
    if (is_root(root, comm) && !IS_SENTINEL(arguments.characters, argv_null))
        list = take_arguments(&scratch, arguments, 1);
    int code =
        C_FUNCTION(MPI_Comm_spawn)(command, list, processes, info, root, comm, intercomm, codes);
    scratch_close(&scratch);
    return code;
}

int fortran_comm_spawn_multiple(int count, struct text commands, struct text arguments,
                                const int *processes, int *infos, int root, MPI_Comm comm,
                                MPI_Comm *intercomm, int *codes) {
    struct scratch scratch;
    scratch_open(&scratch);
    int given = is_root(root, comm) ? count : 0;
    bool has_arguments = !IS_SENTINEL(arguments.characters, argvs_null);
    char **programs = scratch_take(&scratch, given, sizeof *programs);
    char ***lists = scratch_take(&scratch, given, sizeof *lists);
    for (int i = 0; i < given; i++) {
        programs[i] = take_text(&scratch, item_of(commands, i));
        if (has_arguments)
            lists[i] = take_arguments(&scratch, item_of(arguments, i), count);
    }
    int code = C_FUNCTION(MPI_Comm_spawn_multiple)(
        count, programs, has_arguments ? lists : MPI_ARGVS_NULL, processes,
        take_Info_array(&scratch, infos, given), root, comm, intercomm, codes);
    scratch_close(&scratch);
    return code;
}
