#include "fortran/stages.h"

#include <pthread.h>
#include <uthash.h>

struct stage {
    int request;
    bool is_active;
    struct copy *copies;
    const int *handle;  /* while claimed: the program's variable */
    struct stage *next; /* of those claimed together */
    UT_hash_handle hh;
};

/* A claimed stage is out of the table, so another thread can be given its request's number. */
static struct stage *by_request;
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
atomic_int stage_count;

static void enter(struct stage *stage) {
    pthread_mutex_lock(&table_lock);
    HASH_ADD_INT(by_request, request, stage);
    stage_count++;
    pthread_mutex_unlock(&table_lock);
}

void stage_add(int request, struct copy *copies, bool is_active) {
    struct stage *stage = memory_allocate(sizeof *stage);
    *stage = (struct stage){.request = request, .is_active = is_active, .copies = copies};
    enter(stage);
}

struct stage *stages_find(const int *requests, int count) {
    struct stage *claimed = NULL, *stage = NULL;
    pthread_mutex_lock(&table_lock);
    for (int i = 0; i < count; i++) {
        HASH_FIND_INT(by_request, &requests[i], stage);
        if (!stage)
            continue;
        HASH_DEL(by_request, stage);
        stage_count--;
        stage->handle = &requests[i];
        stage->next = claimed;
        claimed = stage;
    }
    pthread_mutex_unlock(&table_lock);
    return claimed;
}

void stages_refresh(struct stage *stages) {
    for (struct stage *stage = stages; stage; stage = stage->next) {
        if (!stage->is_active)
            copies_refresh(stage->copies);
        stage->is_active = true;
    }
}

static void put_back_if_complete(struct stage *stage) {
    int complete = 0;
    if (!stage->is_active)
        return;
    PMPI_Request_get_status(take_Request(*stage->handle), &complete, MPI_STATUS_IGNORE);
    if (complete)
        copies_put_back(stage->copies);
    stage->is_active = !complete;
}

static void discard(struct stage *stage) {
    if (!stage->is_active) /* else the library may read the copies at any later time */
        copies_free(stage->copies);
    free(stage);
}

void stages_abandon(struct stage *stages) {
    for (struct stage *stage = stages, *next = NULL; stage; stage = next) {
        next = stage->next;
        put_back_if_complete(stage);
        discard(stage);
    }
}

void stages_settle(struct stage *stages) {
    for (struct stage *stage = stages, *next = NULL; stage; stage = next) {
        next = stage->next;
        put_back_if_complete(stage);
        if (*stage->handle == stage->request)
            enter(stage);
        else
            discard(stage);
    }
}
