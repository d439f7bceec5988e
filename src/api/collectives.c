#include "api/collectives.h"

#include <stdio.h>

#include "base/numbers.h"

enum error take_intracomm(const char *name, MPI_Comm handle, struct comm **comm) {
    return take_comm(name, handle, comm) ? ERROR_COMM : comm_require_intra(*comm);
}

enum error take_topology_comm(const char *name, MPI_Comm handle, struct comm **comm) {
    const struct coll_neighbors *neighbors;
    return take_comm(name, handle, comm) ? ERROR_COMM : topology_neighbors(*comm, &neighbors);
}

const struct coll_neighbors *neighbors_of(struct comm *comm) {
    const struct coll_neighbors *neighbors = NULL;
    topology_neighbors(comm, &neighbors);
    return neighbors;
}

enum error take_root(const char *name, int root, const struct comm *comm, int *result) {
    *result = root;
    if (likely((unsigned)root < (unsigned)peer_count(comm)))
        return ERROR_NONE;
    *result = root == MPI_ROOT ? RANK_ROOT : RANK_NULL;
    if (context_is_inter(comm->context) && (root == MPI_ROOT || root == MPI_PROC_NULL))
        return ERROR_NONE;
    reject_rank(name, root, comm->context);
    return ERROR_ROOT;
}

/* Whether a side's other arguments matter. If they do not, *error is the verdict on the side. */
static ALWAYS_INLINE bool take_address(const char *name, const void *address, enum role role,
                                       const void **result, enum error *error) {
    *result = address;
    *error = ERROR_NONE;
    if (address != MPI_IN_PLACE || role == ROLE_IGNORED)
        return role != ROLE_IGNORED;
    *result = COLL_IN_PLACE;
    if (unlikely(role != ROLE_USED_OR_IN_PLACE))
        *error = examine_address(name, address, NULL);
    return false;
}

enum error take_block(const char *name, const void *address, const char *count_name, int64_t count,
                      const char *type_name, MPI_Datatype handle, enum role role,
                      struct coll_data *data) {
    enum error error;
    if (!take_address(name, address, role, &data->address, &error))
        return error;
    data->count = count;
    return take_data(name, address, count_name, count, type_name, handle, &data->type);
}

static const char *name_entry(char text[static 40], const char *array_name, int position) {
    snprintf(text, 40, "%.20s[%d]", array_name, position);
    return text;
}

static enum error take_counts(struct numbers counts, int length, struct scratch *scratch,
                              const int64_t **result, int64_t *largest) {
    if (take_numbers(counts, length, scratch, result))
        return ERROR_ARG;
    *largest = 0;
    for (int i = 0; i < length; i++) {
        int64_t count = (*result)[i];
        if (unlikely(count < 0))
            return check_count(name_entry((char[40]){0}, counts.name, i), count);
        *largest = max64(*largest, count);
    }
    return ERROR_NONE;
}

/* The first block that has data decides for all. */
static COLD void locate_blocks(struct coll_data *data) {
    int first = 0;
    while (!data->counts[first])
        first++;
    intptr_t start = (intptr_t)data->address + data->offsets[first] * data->type->extent;
    data->type = device_locate_slowly((const void *)start, data->type);
}

enum error take_blocks(const char *name, const void *address, struct numbers counts,
                       struct numbers offsets, const char *type_name, MPI_Datatype handle,
                       enum role role, int block_count, struct scratch *scratch,
                       struct coll_data *data) {
    enum error error;
    int64_t largest;
    if (!take_address(name, address, role, &data->address, &error) ||
        (error = take_counts(counts, block_count, scratch, &data->counts, &largest)) ||
        (error = take_numbers(offsets, block_count, scratch, &data->offsets)))
        return error;
    error = take_data(name, address, counts.name, largest, type_name, handle, &data->type);
    if (gpu_is_possible() && !error && largest)
        locate_blocks(data);
    return error;
}

enum error take_typed_blocks(const char *name, const void *address, struct numbers counts,
                             struct numbers offsets, const char *types_name,
                             const MPI_Datatype *handles, enum role role, int block_count,
                             struct scratch *scratch, struct coll_data *data) {
    enum error error;
    int64_t largest;
    if (!take_address(name, address, role, &data->address, &error) ||
        (error = take_counts(counts, block_count, scratch, &data->counts, &largest)) ||
        (error = take_numbers(offsets, block_count, scratch, &data->offsets)) ||
        (error = check_array(types_name, handles, block_count)))
        return error;
    struct datatype **types = scratch_take(scratch, block_count, sizeof(void *));
    data->types = types;
    for (int i = 0; i < block_count; i++) {
        /* After MPI_BOTTOM an offset is an address. */
        const void *start = (const void *)((intptr_t)address + data->offsets[i]);
        if (unlikely(take_data(name, start, counts.name, data->counts[i], types_name, handles[i],
                               &types[i])))
            return examine_data(name, start, counts.name, data->counts[i],
                                name_entry((char[40]){0}, types_name, i), handles[i]);
        if (gpu_is_possible() && data->counts[i])
            types[i] = device_locate_slowly(start, types[i]);
    }
    return ERROR_NONE;
}

COLD static enum error reject_aliasing(void) {
    return error_set(ERROR_BUFFER, "pass MPI_IN_PLACE for the data that is already in its place",
                     "sendbuf and recvbuf are the same memory");
}

/* operands->count is what the larger buffer holds, at least; out holds out_count. */
static ALWAYS_INLINE enum error take_both_operands(const char *in_name, const void *in,
                                                   const char *out_name, void *out,
                                                   int64_t out_count, enum role in_role,
                                                   enum role out_role,
                                                   struct coll_operands *operands) {
    enum error error;
    if (take_address(in_name, in, in_role, &operands->in, &error))
        error = check_elements(in_name, in, operands->count, operands->type);
    else if (in_role != ROLE_IGNORED) /* the input is in out */
        out_role = ROLE_USED, out_count = operands->count;
    operands->out = out;
    if (unlikely(error))
        return error;
    /* Also where out is ignored, so that rank 0 of MPI_Exscan fails along with the others. */
    if (unlikely(in == out) && out && out != MPI_IN_PLACE && out_count &&
        in_role == ROLE_USED_OR_IN_PLACE) {
        operands->in = COLL_IN_PLACE;
        return ABI_FORGIVES_ALIASING ? ERROR_NONE : reject_aliasing();
    }
    if (out_role == ROLE_IGNORED)
        return ERROR_NONE;
    if (unlikely(out == MPI_IN_PLACE))
        return examine_address(out_name, out, NULL);
    return check_elements(out_name, out, out_count, operands->type);
}

COLD static enum error check_byte_operation(MPI_Op op) {
    if (op != MPI_SUM && op != MPI_PROD && op != MPI_MIN && op != MPI_MAX)
        return ERROR_NONE;
    return error_set(ERROR_OP, "pass MPI_UINT8_T or MPI_INT8_T",
                     "MPI_BYTE is not a number, so it has no sum, product, minimum or maximum");
}

/* The datatype is needed even with a count of 0, to tell whether the operation applies. */
static ALWAYS_INLINE enum error take_operation(const char *count_name, MPI_Datatype type, MPI_Op op,
                                               struct coll_operands *operands) {
    const void *any_address = operands;
    enum error error = operands->count ? take_data("", any_address, count_name, operands->count,
                                                   "datatype", type, &operands->type)
                                       : take_committed("datatype", type, &operands->type);
    if (!ABI_FORGIVES_BYTE_ARITHMETIC && unlikely(type == MPI_BYTE) && !error)
        error = check_byte_operation(op);
    return error ? error : take_op("op", op, &operands->op);
}

enum error take_operands(const char *in_name, const void *in, const char *out_name, void *out,
                         const char *count_name, int64_t count, MPI_Datatype type, MPI_Op op,
                         enum role in_role, enum role out_role, struct coll_operands *operands) {
    if (unlikely(in_role == ROLE_IGNORED && out_role == ROLE_IGNORED))
        return ERROR_NONE;
    operands->count = count;
    enum error error = take_operation(count_name, type, op, operands);
    if (unlikely(error))
        return error;
    return take_both_operands(in_name, in, out_name, out, count, in_role, out_role, operands);
}

enum error take_scattered_operands(const char *in_name, const void *in, const char *out_name,
                                   void *out, struct numbers counts, MPI_Datatype type, MPI_Op op,
                                   const struct comm *comm, struct scratch *scratch,
                                   struct coll_operands *operands) {
    enum error error = take_counts(counts, comm->context->group->size, scratch, &operands->counts,
                                   &operands->count);
    if (error)
        return error;
    if (!(error = take_operation(counts.name, type, op, operands)))
        error = take_both_operands(in_name, in, out_name, out, operands->counts[own_rank(comm)],
                                   role_sender(comm), ROLE_USED, operands);
    operands->count = 0;
    return error;
}

struct block {
    intptr_t start;
    const struct datatype *type; /* NULL when the block is empty or not used */
};

static ALWAYS_INLINE struct block block_of(const struct coll_data *data, int block) {
    const struct datatype *type = data->types ? data->types[block] : data->type;
    if (!type || !type->size || !(data->counts ? data->counts[block] : data->count))
        return (struct block){0};
    int64_t offset = data->offsets ? data->offsets[block] : block * data->count;
    return (struct block){(intptr_t)data->address + offset * (data->types ? 1 : type->extent),
                          type};
}

enum error check_apart(const struct coll_data *in, int in_block, const struct coll_data *out,
                       int out_block, const struct comm *comm) {
    if (ABI_FORGIVES_ALIASING || context_is_inter(comm->context))
        return ERROR_NONE;
    struct block sent = block_of(in, in_block);
    struct block received = block_of(out, out_block);
    if (unlikely(sent.start == received.start) && sent.type && sent.type == received.type)
        return reject_aliasing();
    return ERROR_NONE;
}
