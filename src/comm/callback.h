/* callback.h - what attributes and error handlers share about the user's functions. */
#pragma once

/* A function of the user's, of any type. Only the api layer casts it back and calls it. */
typedef void (*user_function)(void);

/* What a keyval or an error handler is meant for. */
enum owner_kind { OWNER_COMM, OWNER_DATATYPE, OWNER_WINDOW, OWNER_FILE, OWNER_SESSION, OWNER_ANY };

static inline const char *owner_kind_name(enum owner_kind kind) {
    static const char *const names[] = {"communicator", "datatype", "window",
                                        "file",         "session",  "object"};
    return names[kind];
}
