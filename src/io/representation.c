#include "io/representation.h"

#include <inttypes.h>

#include "base/lock.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "type/construct.h"
#include "type/external.h"
#include "type/recipe.h"

const struct representation representation_native = {.name = "native"};
static const struct representation internal = {.name = "internal", .next = &representation_native};
static const struct representation external = {
    .name = "external32", .kind = STORED_EXTERNAL, .next = &internal};
static const struct representation *known = &external;

static const struct representation *look_up(const char *name) {
    const struct representation *found = known;
    while (found && (found->kind == STORED_BY_USER ? strcmp : strcasecmp)(found->name, name) != 0)
        found = found->next;
    return found;
}

enum error representation_register(const char *name, const struct converter *converter,
                                   int capacity) {
    if (!*name || strlen(name) >= (size_t)capacity)
        return error_set(ERROR_ARG, NULL, "datarep must have from 1 to %d characters",
                         capacity - 1);
    if (!converter->extent)
        return error_set(ERROR_ARG, NULL, "dtype_file_extent_fn is NULL");
    if (look_up(name))
        return error_set(ERROR_DUP_DATAREP, "register each name once",
                         "the data representation \"%s\" exists already", name);
    struct representation added = {memory_copy_text(name), STORED_BY_USER, *converter, known};
    known = memory_duplicate(&added, sizeof added);
    return ERROR_NONE;
}

enum error representation_find(const char *name, const struct representation **representation) {
    *representation = look_up(name);
    if (*representation)
        return ERROR_NONE;
    return error_set(ERROR_UNSUPPORTED_DATAREP,
                     "pass \"native\", \"internal\", \"external32\" or a name that was registered",
                     "datarep is \"%s\"", name);
}

static enum error user_failed(const struct representation *representation, const char *function) {
    return error_set(ERROR_CONVERSION, NULL,
                     "the %s function of the data representation \"%s\" failed", function,
                     representation->name);
}

static enum error store_predefined(const struct representation *representation,
                                   struct datatype *type, struct datatype **stored) {
    const struct converter *converter = &representation->converter;
    int64_t size = type->external_size;
    if (representation->kind == STORED_BY_USER) {
        lock_leave();
        bool known_size = converter->call_extent(converter->extent, type, &size, converter->state);
        lock_enter();
        if (!known_size || size <= 0) {
            user_failed(representation, "extent");
            return ERROR_CONVERSION;
        }
    }
    return datatype_contiguous(size, datatype_named(DATATYPE_BYTE), true, stored);
}

static int *as_ints(const struct argument *argument) {
    int *ints = memory_resize(NULL, argument->count, sizeof *ints);
    for (int64_t i = 0; i < argument->count; i++)
        ints[i] = (int)argument->values[i];
    return ints;
}

static enum error remake_darray(const struct argument *arguments, struct datatype *old,
                                struct datatype **result) {
    int *distributions = as_ints(&arguments[4]), *blocks = as_ints(&arguments[5]);
    int *grid = as_ints(&arguments[6]);
    enum error error =
        datatype_darray((int)*arguments[0].values, (int)*arguments[1].values,
                        (int)*arguments[2].values, arguments[3].values, distributions, blocks, grid,
                        (int)*arguments[7].values, old, true, result);
    free(distributions);
    free(blocks);
    free(grid);
    return error;
}

/* Repeats a constructor call on other types. So distances in elements scale and those in bytes
 * stay, as the standard wants. */
static enum error remake(const struct call *call, struct datatype **types,
                         struct datatype **result) {
    const int64_t *first = call->arguments[0].values, *second = call->arguments[1].values,
                  *third = call->arguments[2].values;
    switch (call->combiner) {
    case COMBINER_CONTIGUOUS:
        return datatype_contiguous(*first, *types, true, result);
    case COMBINER_VECTOR:
        return datatype_vector(*first, *second, *third, *types, true, result);
    case COMBINER_HVECTOR:
        return datatype_hvector(*first, *second, *third, *types, true, result);
    case COMBINER_INDEXED:
        return datatype_indexed(*first, second, third, *types, true, result);
    case COMBINER_HINDEXED:
        return datatype_hindexed(*first, second, third, *types, true, result);
    case COMBINER_INDEXED_BLOCK:
        return datatype_indexed_block(*first, *second, third, *types, true, result);
    case COMBINER_HINDEXED_BLOCK:
        return datatype_hindexed_block(*first, *second, third, *types, true, result);
    case COMBINER_STRUCT:
        return datatype_struct(*first, second, third, types, true, result);
    case COMBINER_SUBARRAY:
        return datatype_subarray((int)*first, second, third, call->arguments[3].values,
                                 (int)*call->arguments[4].values, *types, true, result);
    case COMBINER_DARRAY:
        return remake_darray(call->arguments, *types, result);
    case COMBINER_RESIZED:
        return datatype_resized(*types, *first, *second, true, result);
    default:
        return datatype_dup(*types, result);
    }
}

static enum error store_type(const struct representation *representation, struct datatype *type,
                             struct datatype **stored) {
    if (representation->kind == STORED_NATIVE || (type->predefined && !type->size)) {
        datatype_hold(*stored = type);
        return ERROR_NONE;
    }
    if (type->predefined)
        return store_predefined(representation, type, stored);
    const struct call *call = &type->recipe->call;
    struct datatype **types = memory_zeroed(call->type_count, sizeof *types);
    enum error error = ERROR_NONE;
    for (int64_t i = 0; i < call->type_count && !error; i++)
        error = store_type(representation, call->types[i], &types[i]);
    if (!error)
        error = remake(call, types, stored);
    for (int64_t i = 0; i < call->type_count && types[i]; i++)
        datatype_release(types[i]);
    free(types);
    return error;
}

enum error representation_type(const struct representation *representation, struct datatype *type,
                               struct datatype **stored) {
    if (!type->committed && representation->kind == STORED_NATIVE)
        datatype_dup(type, stored); /* the user's own stays uncommitted */
    else if (store_type(representation, type, stored))
        return ERROR_CONVERSION;
    datatype_commit(*stored);
    return ERROR_NONE;
}

enum error representation_size(const struct representation *representation, struct datatype *type,
                               int64_t *size) {
    *size = representation->kind == STORED_NATIVE ? type->size : type->external_size;
    if (representation->kind != STORED_BY_USER)
        return ERROR_NONE;
    struct datatype *stored = NULL;
    enum error error = store_type(representation, datatype_original(type), &stored);
    if (error)
        return error;
    *size = stored->size;
    datatype_release(stored);
    return ERROR_NONE;
}

/* So many whole elements, and then so many values of the one basic type. */
struct amount {
    int64_t elements, values;
};

static void convert_external(const struct elements *elements, struct amount amount, char *stored,
                             enum direction direction) {
    struct datatype *type = elements->type;
    external_move(elements->address, amount.elements, type, stored, direction);
    if (!amount.values)
        return;
    char *values = memory_allocate(amount.values * type->basic->size);
    external_move(values, amount.values, type->basic,
                  stored + amount.elements * type->external_size, UNPACKING);
    struct buffer buffer = buffer_of(elements->address, elements->count, type);
    buffer_write(&buffer, amount.elements * type->size, values, amount.values * type->basic->size);
    free(values);
}

/* The user's function works on a copy in host memory, laid out as the original is. */
static bool convert_copy(const struct converter *converter, user_function function,
                         const struct elements *elements, int64_t native_size, char *stored,
                         enum direction direction) {
    struct datatype *type = elements->type->original;
    int64_t lowest = 0;
    char *room = memory_allocate((size_t)datatype_span(type, elements->count, &lowest));
    void *address = (void *)((intptr_t)room - lowest);
    struct buffer copy = buffer_of(address, elements->count, type);
    struct buffer data = buffer_of(elements->address, elements->count, elements->type);
    if (direction == PACKING)
        buffer_copy(&copy, &data, native_size);
    bool converted = converter->call_conversion(function, address, type,
                                                datatype_get_elements(type, native_size), stored,
                                                converter->state);
    if (converted && direction == UNPACKING)
        buffer_copy(&data, &copy, native_size);
    free(room);
    return converted;
}

static bool convert_by_user(const struct converter *converter, const struct elements *elements,
                            int64_t native_size, char *stored, int64_t size,
                            enum direction direction) {
    user_function function = direction == PACKING ? converter->write : converter->read;
    if (function && elements->type->original)
        return convert_copy(converter, function, elements, native_size, stored, direction);
    if (function)
        return converter->call_conversion(function, elements->address, elements->type,
                                          datatype_get_elements(elements->type, native_size),
                                          stored, converter->state);
    struct buffer buffer = buffer_of(elements->address, elements->count, elements->type);
    if (direction == PACKING)
        buffer_read(&buffer, 0, stored, min64(size, native_size));
    else
        buffer_write(&buffer, 0, stored, min64(size, native_size));
    return true;
}

enum error representation_convert(const struct representation *representation,
                                  const struct elements *elements, char *stored, int64_t size,
                                  enum direction direction, int64_t *native_size) {
    struct datatype *type = elements->type;
    int64_t element_size = 0;
    *native_size = 0;
    enum error error = size ? representation_size(representation, type, &element_size) : ERROR_NONE;
    if (error || !element_size)
        return error;
    struct amount amount = {.elements = size / element_size};
    *native_size = amount.elements * type->size;
    if (type->basic && type->basic->dense) {
        amount.values = size % element_size / (element_size / (type->size / type->basic->size));
        *native_size += amount.values * type->basic->size;
    }
    bool converted = true;
    lock_leave();
    if (representation->kind == STORED_EXTERNAL)
        convert_external(elements, amount, stored, direction);
    else
        converted = convert_by_user(&representation->converter, elements, *native_size, stored,
                                    size, direction);
    lock_enter();
    return converted ? ERROR_NONE : user_failed(representation, "conversion");
}
