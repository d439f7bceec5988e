/* mpich.cpp - the functions of MPICH's C++ library that are not their C function as it stands. */
#include "cxx/callbacks.h"

#pragma GCC visibility push(default)
namespace MPI {
/* Programs fill the text in when they ask for it. */
struct Exception {
    explicit Exception(int given) : code(given) {}
    virtual ~Exception() = default;
    int code;
    char text[MPI_MAX_ERROR_STRING] = "";
};

Grequest Grequest::Start(int (*query)(void *, Status &), int (*release)(void *),
                         int (*cancel)(void *, bool), void *state) {
    MPI_Grequest_start(query_generalised, release_generalised, cancel_generalised,
                       new generalised{state, query, release, cancel}, &handle);
    return handle;
}

void Init() {
    MPI_Init(nullptr, nullptr);
}

void Init(int &count, char **&arguments) {
    MPI_Init(&count, &arguments);
}

int Init_thread(int &count, char **&arguments, int required) {
    int provided = MPI_THREAD_SINGLE;
    MPI_Init_thread(&count, &arguments, required, &provided);
    return provided;
}

int Init_thread(int required) {
    int provided = MPI_THREAD_SINGLE;
    MPI_Init_thread(nullptr, nullptr, required, &provided);
    return provided;
}

void *Alloc_mem(MPI_Aint size, const Info &info) {
    void *memory = nullptr;
    MPI_Alloc_mem(size, info.handle, &memory);
    return memory;
}

int Detach_buffer(void *&buffer) {
    int size = 0;
    MPI_Buffer_detach(&buffer, &size);
    return size;
}

void Pcontrol(int level, ...) {
    MPI_Pcontrol(level);
}

double Wtime() {
    return MPI_Wtime();
}

double Wtick() {
    return MPI_Wtick();
}

/* Datatype::Get_name calls this. Our datatypes have their names from the start. */
void MPIR_CXX_InitDatatypeNames() {}

/* Inline methods call this after an error has come back, by when its handler has run. */
void MPIR_Call_world_errhand(int) {}
} // namespace MPI
#pragma GCC visibility pop

void throw_exception(int code) {
    throw MPI::Exception(code);
}
