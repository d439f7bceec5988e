/* pmi.h - the PMI-1 interface, through which a parallel runtime learns its job from the launcher.
 * Link with -lpmi. It works under any launcher that sets PMI_FD or PMI_PORT; with neither, the
 * process is a job of one. Only one thread may be inside it at a time.
 *
 * Part of Muster. SPDX-License-Identifier: MIT */
#ifndef PMI_H
#define PMI_H

#ifdef __cplusplus
extern "C" {
#endif

/* What each function returns. */
#define PMI_SUCCESS 0
#define PMI_FAIL (-1)
#define PMI_ERR_INIT 1
#define PMI_ERR_NOMEM 2
#define PMI_ERR_INVALID_ARG 3
#define PMI_ERR_INVALID_KEY 4
#define PMI_ERR_INVALID_KEY_LENGTH 5
#define PMI_ERR_INVALID_VAL 6
#define PMI_ERR_INVALID_VAL_LENGTH 7
#define PMI_ERR_INVALID_LENGTH 8
#define PMI_ERR_INVALID_NUM_ARGS 9
#define PMI_ERR_INVALID_ARGS 10
#define PMI_ERR_INVALID_NUM_PARSED 11
#define PMI_ERR_INVALID_KEYVALP 12
#define PMI_ERR_INVALID_SIZE 13

typedef int PMI_BOOL;
#define PMI_TRUE 1
#define PMI_FALSE 0

typedef struct PMI_keyval_t {
    const char *key;
    char *val;
} PMI_keyval_t;

int PMI_Init(int *spawned);
int PMI_Initialized(int *initialized);
int PMI_Finalize(void);
int PMI_Abort(int status, const char message[]); /* does not return */

int PMI_Get_rank(int *rank);
int PMI_Get_size(int *size);
int PMI_Get_universe_size(int *size);
int PMI_Get_appnum(int *appnum);

/* The ranks on this host. */
int PMI_Get_clique_size(int *size);
int PMI_Get_clique_ranks(int ranks[], int length);

/* What any rank has put before a barrier, all can get after it. Lengths count the terminator. */
int PMI_KVS_Get_my_name(char name[], int length);
int PMI_KVS_Get_name_length_max(int *length);
int PMI_KVS_Get_key_length_max(int *length);
int PMI_KVS_Get_value_length_max(int *length);
int PMI_KVS_Put(const char name[], const char key[], const char value[]);
int PMI_KVS_Commit(const char name[]);
int PMI_KVS_Get(const char name[], const char key[], char value[], int length);
int PMI_Barrier(void);

/* Older names for the job's name and its limit. */
int PMI_Get_id(char name[], int length);
int PMI_Get_kvs_domain_id(char name[], int length);
int PMI_Get_id_length_max(int *length);

/* These work if the launcher keeps names. port has room for 256 characters. */
int PMI_Publish_name(const char service[], const char port[]);
int PMI_Unpublish_name(const char service[]);
int PMI_Lookup_name(const char service[], char port[]);

/* Here so that runtimes link. It always fails. */
int PMI_Spawn_multiple(int count, const char *commands[], const char **arguments[],
                       const int process_counts[], const int info_counts[],
                       const PMI_keyval_t *infos[], int preput_count, const PMI_keyval_t preputs[],
                       int errors[]);

#ifdef __cplusplus
}
#endif
#endif
