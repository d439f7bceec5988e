/* special.h - the calls that differ in more than their arguments' form. An entry point calls
 * fortran_NAME, where it is declared here, in place of MPI_NAME. Handles and input strings arrive
 * converted. Procedures, lists of strings and output strings arrive as Fortran passed them. */
#pragma once

#include "api/adapter.h"
#include "fortran/arguments.h"

/* callbacks.c */
int fortran_op_create(adapted_function *function, int commute, MPI_Op *op);
int fortran_op_create_c(adapted_function *function, int commute, MPI_Op *op);
int fortran_errhandler_create(adapted_function *function, MPI_Errhandler *handler);
int fortran_comm_create_errhandler(adapted_function *function, MPI_Errhandler *handler);
int fortran_file_create_errhandler(adapted_function *function, MPI_Errhandler *handler);
int fortran_session_create_errhandler(adapted_function *function, MPI_Errhandler *handler);
int fortran_win_create_errhandler(adapted_function *function, MPI_Errhandler *handler);
int fortran_grequest_start(adapted_function *query, adapted_function *release,
                           adapted_function *cancel, MPI_Aint *state, MPI_Request *request);
int fortran_register_datarep(const char *name, adapted_function *read, adapted_function *write,
                             adapted_function *extent, const MPI_Aint *state);
int fortran_register_datarep_c(const char *name, adapted_function *read, adapted_function *write,
                               adapted_function *extent, const MPI_Aint *state);

/* attributes.c */
int fortran_keyval_create(adapted_function *copy, adapted_function *discard, int *keyval,
                          const int *state);
int fortran_comm_create_keyval(adapted_function *copy, adapted_function *discard, int *keyval,
                               const MPI_Aint *state);
int fortran_type_create_keyval(adapted_function *copy, adapted_function *discard, int *keyval,
                               const MPI_Aint *state);
int fortran_win_create_keyval(adapted_function *copy, adapted_function *discard, int *keyval,
                              const MPI_Aint *state);
int fortran_attr_put(MPI_Comm comm, int keyval, const int *value);
int fortran_attr_get(MPI_Comm comm, int keyval, int *value, int *found);
int fortran_comm_set_attr(MPI_Comm owner, int keyval, const MPI_Aint *value);
int fortran_comm_get_attr(MPI_Comm owner, int keyval, MPI_Aint *value, int *found);
int fortran_type_set_attr(MPI_Datatype owner, int keyval, const MPI_Aint *value);
int fortran_type_get_attr(MPI_Datatype owner, int keyval, MPI_Aint *value, int *found);
int fortran_win_set_attr(MPI_Win owner, int keyval, const MPI_Aint *value);
int fortran_win_get_attr(MPI_Win owner, int keyval, MPI_Aint *value, int *found);

/* strings.c */
int fortran_info_get(MPI_Info info, const char *key, int length, struct text value, int *found);
int fortran_info_get_string(MPI_Info info, const char *key, int *length, struct text value,
                            int *found);
int fortran_session_get_nth_pset(MPI_Session session, MPI_Info info, int n, int *length,
                                 struct text name);
int fortran_comm_spawn(const char *command, struct text arguments, int processes, MPI_Info info,
                       int root, MPI_Comm comm, MPI_Comm *intercomm, int *codes);
int fortran_comm_spawn_multiple(int count, struct text commands, struct text arguments,
                                const int *processes, int *infos, int root, MPI_Comm comm,
                                MPI_Comm *intercomm, int *codes);
