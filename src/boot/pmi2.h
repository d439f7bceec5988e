/* pmi2.h - the PMI-2 interface, through which a parallel runtime learns its job from the launcher.
 * Link with -lpmi2. It works under any launcher that sets PMI_FD or PMI_PORT; with neither, the
 * process is a job of one. Where the launcher's PMI-2 is absent or broken it speaks PMI-1, and then
 * only the node attributes, names and the ring fail. Only one thread may be inside it at a time.
 *
 * Part of Muster. SPDX-License-Identifier: MIT */
#ifndef PMI2_H
#define PMI2_H

#ifdef __cplusplus
extern "C" {
#endif

#define PMI2_MAX_KEYLEN 64
#define PMI2_MAX_VALLEN 1024
#define PMI2_MAX_ATTRVALUE 1024
#define PMI2_ID_NULL (-1)

/* What each function returns, but for PMI2_Initialized. */
#define PMI2_SUCCESS 0
#define PMI2_FAIL (-1)
#define PMI2_ERR_INIT 1
#define PMI2_ERR_NOMEM 2
#define PMI2_ERR_INVALID_ARG 3
#define PMI2_ERR_INVALID_KEY 4
#define PMI2_ERR_INVALID_KEY_LENGTH 5
#define PMI2_ERR_INVALID_VAL 6
#define PMI2_ERR_INVALID_VAL_LENGTH 7
#define PMI2_ERR_INVALID_LENGTH 8
#define PMI2_ERR_INVALID_NUM_ARGS 9
#define PMI2_ERR_INVALID_ARGS 10
#define PMI2_ERR_INVALID_NUM_PARSED 11
#define PMI2_ERR_INVALID_KEYVALP 12
#define PMI2_ERR_INVALID_SIZE 13
#define PMI2_ERR_OTHER 14

struct MPID_Info;

typedef struct PMI2_Connect_comm {
    int (*read)(void *buffer, int room, void *context);
    int (*write)(const void *buffer, int length, void *context);
    void *ctx;
    int isMaster;
} PMI2_Connect_comm_t;

int PMI2_Init(int *spawned, int *size, int *rank, int *appnum);
int PMI2_Initialized(void);
int PMI2_Finalize(void);
int PMI2_Abort(int whole_job, const char message[]); /* does not return */

int PMI2_Job_GetId(char id[], int room);
int PMI2_Job_GetRank(int *rank);
int PMI2_Info_GetSize(int *size); /* of the job's part on this host */

/* What any rank has put before a fence, all can get after it. A NULL id is this job's. A value
 * that does not fit is cut, and its length is given as a negative number. */
int PMI2_KVS_Put(const char key[], const char value[]);
int PMI2_KVS_Fence(void);
int PMI2_KVS_Get(const char *id, int source, const char key[], char value[], int room, int *length);

/* Attributes that the ranks of one host share. */
int PMI2_Info_PutNodeAttr(const char name[], const char value[]);
int PMI2_Info_GetNodeAttr(const char name[], char value[], int room, int *found, int wait);
int PMI2_Info_GetNodeAttrIntArray(const char name[], int array[], int room, int *count, int *found);

/* Attributes that the launcher sets, such as PMI_process_mapping and PMI_netinfo_of_task. */
int PMI2_Info_GetJobAttr(const char name[], char value[], int room, int *found);
int PMI2_Info_GetJobAttrIntArray(const char name[], int array[], int room, int *count, int *found);

/* These work if the launcher has them. */
int PMI2_Nameserv_publish(const char service[], const struct MPID_Info *info, const char port[]);
int PMI2_Nameserv_lookup(const char service[], const struct MPID_Info *info, char port[], int room);
int PMI2_Nameserv_unpublish(const char service[], const struct MPID_Info *info);
#define HAVE_PMIX_RING 1
int PMIX_Ring(const char value[], int *position, int *size, char left[], char right[], int room);

/* Here so that runtimes link. They always fail. */
int PMI2_Job_Spawn(int count, const char *commands[], int argument_counts[],
                   const char **arguments[], const int process_counts[], const int info_counts[],
                   const struct MPID_Info *infos[], int preput_count,
                   const struct MPID_Info *preputs[], char id[], int room, int errors[]);
int PMI2_Job_Connect(const char id[], PMI2_Connect_comm_t *connection);
int PMI2_Job_Disconnect(const char id[]);

#ifdef __cplusplus
}
#endif
#endif
