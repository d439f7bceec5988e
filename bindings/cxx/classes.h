/* classes.h - the classes in namespace MPI, laid out as in programs that were built with Open MPI 4
 * or MPICH: a table of virtual methods, then the C handle. Most methods come from classes.txt, and
 * those that take the program's functions from callbacks.cpp. */
#pragma once

#include <mpi.h>

#include <memory>
#include <type_traits>

#define ROOT_CLASS(name, type)                                                                     \
    struct name {                                                                                  \
        type handle;                                                                               \
        name(type given) : handle(given) {}                                                        \
        virtual ~name() = default;
#define DERIVED_CLASS(name, base)                                                                  \
    struct name : base {                                                                           \
        using base::base;

/* MORE_OF(CLASS) is the rest of its declaration. Programs import these by their exact types. */
#define MORE_OF(name) MORE_##name
#define ATTRIBUTE_FUNCTIONS(name)                                                                  \
    using Copy = int(const name &, int, void *, void *, void *, bool &);                           \
    using Delete = int(name &, int, void *, void *);                                               \
    static int Create_keyval(Copy *copy, Delete *discard, void *state);
#define HANDLER_FUNCTIONS(name)                                                                    \
    static Errhandler Create_errhandler(void (*function)(name &, int *, ...));
#define MORE_Datatype ATTRIBUTE_FUNCTIONS(Datatype)
#define MORE_Win ATTRIBUTE_FUNCTIONS(Win) HANDLER_FUNCTIONS(Win)
#define MORE_File HANDLER_FUNCTIONS(File)
#define MORE_Grequest                                                                              \
    Grequest Start(int (*query)(void *, Status &), int (*release)(void *),                         \
                   int (*cancel)(void *, bool), void *state);
#ifdef ABI_OMPI
#define MORE_Comm                                                                                  \
    Comm();                                                                                        \
    Comm(const Comm_Null &other);                                                                  \
    ATTRIBUTE_FUNCTIONS(Comm) HANDLER_FUNCTIONS(Comm)
#else
#define MORE_Comm ATTRIBUTE_FUNCTIONS(Comm) HANDLER_FUNCTIONS(Comm)
#endif
#define MORE_Cartcomm
#define MORE_Comm_Null
#define MORE_Errhandler
#define MORE_Graphcomm
#define MORE_Group
#define MORE_Info
#define MORE_Intercomm
#define MORE_Intracomm
#define MORE_Nullcomm
#define MORE_Op
#define MORE_Prequest
#define MORE_Request
#define MORE_Status

namespace MPI {
struct __attribute__((visibility("default"))) Datatype;
using User_function = void(const void *in, void *inout, int count, const Datatype &datatype);
}

#include <cxx_classes.h>

/* An array of objects or bools as C's, until the end of the expression that makes the call. */
template <class Item, class Value> class Converted {
  public:
    Converted(Item *given, int length)
        : items(given), count(length > 0 ? length : 0), values(new Value[count]) {
        for (int i = 0; i < count; i++)
            values[i] = value_of(items[i]);
    }
    ~Converted() {
        if constexpr (!std::is_const_v<Item>)
            for (int i = 0; i < count; i++)
                value_of(items[i]) = values[i];
    }
    Value *data() {
        return values.get();
    }

  private:
    static auto &value_of(Item &item) {
        if constexpr (std::is_class_v<Item>)
            return item.handle;
        else
            return item;
    }
    Item *items;
    int count;
    std::unique_ptr<Value[]> values;
};

inline MPI_Comm duplicate(MPI_Comm comm) {
    MPI_Comm copy = MPI_COMM_NULL;
    if (comm != MPI_COMM_NULL)
        MPI_Comm_dup(comm, &copy);
    return copy;
}

inline bool is_inter(MPI_Comm comm) {
    int flag = 0;
    PMPI_Comm_test_inter(comm, &flag);
    return flag;
}

inline int count_peers(MPI_Comm comm, const void *buffer) {
    int count = 0;
    if (buffer != MPI_IN_PLACE)
        (is_inter(comm) ? PMPI_Comm_remote_size : PMPI_Comm_size)(comm, &count);
    return count;
}

inline int count_at_root(MPI_Comm comm, int root, int count) {
    int rank = 0;
    PMPI_Comm_rank(comm, &rank);
    return rank == root ? count : 0;
}
