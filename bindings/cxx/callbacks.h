/* callbacks.h - calls the program's C++ functions with objects in place of handles. */
#pragma once

#include "api/adapter.h"
#include "cxx/classes.h"

#define EXPORTED __attribute__((visibility("default")))

/* Calls visit with an object for *handle, of the most exact class. */
template <class Class, class Visitor> auto with_object(const void *handle, Visitor visit) {
    auto given = *static_cast<const decltype(Class::handle) *>(handle);
    auto call = [&](Class &&object) { return visit(object); };
    if constexpr (std::is_same_v<Class, MPI::Comm>) {
        int topology = MPI_UNDEFINED;
        if (given != MPI_COMM_NULL && is_inter(given))
            return call(MPI::Intercomm(given));
        if (given != MPI_COMM_NULL)
            PMPI_Topo_test(given, &topology);
        return topology == MPI_CART    ? call(MPI::Cartcomm(given))
               : topology == MPI_GRAPH ? call(MPI::Graphcomm(given))
                                       : call(MPI::Intracomm(given));
    } else {
        return call(Class(given));
    }
}

/* A keyval may have one function in each language. */
struct keyval_function {
    adapted_function *in_c, *in_cxx;
};

template <class Class>
int create_keyval(keyval_function copy, keyval_function discard, void *state, int *keyval);

/* Makes op call function, a User_function. */
int adapt_op(MPI_Op op, MPI_User_function *function);

/* The state of a generalised request, as Open MPI's header allocates it, and its C callbacks. */
struct generalised {
    void *state;
    int (*query)(void *, MPI::Status &);
    int (*release)(void *);
    int (*cancel)(void *, bool);
};
int query_generalised(void *record, MPI_Status *status);
int release_generalised(void *record);
int cancel_generalised(void *record, int complete);

/* Throws an MPI::Exception, which each ABI lays out in its own way. */
[[noreturn]] void throw_exception(int code);
