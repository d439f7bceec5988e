#include "api/interoperation.h"

#include <stdio.h>

static void put_size(struct info *info, const char *key, int64_t size) {
    char text[24];
    snprintf(text, sizeof text, "%d", (int)size);
    info_put(info, key, text);
}

enum error describe_abi(struct info **info) {
    enum error error = info_create(info);
    if (error)
        return error;
    put_size(*info, "mpi_aint_size", sizeof(MPI_Aint));
    put_size(*info, "mpi_count_size", sizeof(MPI_Count));
    put_size(*info, "mpi_offset_size", sizeof(MPI_Offset));
    return ERROR_NONE;
}

enum error describe_fortran(struct info **info) {
    static const char optional_types[][16] = {
        "logical1", "logical2", "logical4",  "logical8",  "logical16",     "integer1", "integer2",
        "integer4", "integer8", "integer16", "real2",     "real4",         "real8",    "real16",
        "complex4", "complex8", "complex16", "complex32", "double_complex"};
    enum error error = info_create(info);
    if (error)
        return error;
    put_size(*info, "mpi_logical_size", datatype_named(DATATYPE_LOGICAL)->size);
    put_size(*info, "mpi_integer_size", datatype_named(DATATYPE_INTEGER)->size);
    put_size(*info, "mpi_real_size", datatype_named(DATATYPE_REAL)->size);
    put_size(*info, "mpi_double_precision_size", datatype_named(DATATYPE_DOUBLE_PRECISION)->size);
    for (size_t i = 0; i < COUNT_OF(optional_types); i++) {
        char key[40];
        snprintf(key, sizeof key, "mpi_%.16s_supported", optional_types[i]);
        info_put(*info, key, "true");
    }
    return ERROR_NONE;
}

enum error describe_fortran_booleans(int size, void *true_value, void *false_value) {
    if (size < 1 || size > 16 || (size & (size - 1)))
        return reject_constant("logical_size", size, "1, 2, 4, 8 or 16");
    memset(false_value, 0, size);
    memset(true_value, 0, size);
    ((char *)true_value)[__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 0 : size - 1] = 1;
    return ERROR_NONE;
}

enum error reject_fortran_settings(void) {
    return error_set(ERROR_ABI, "read them with the matching MPI_Abi_get call instead",
                     "the properties of Fortran's types are already set");
}
