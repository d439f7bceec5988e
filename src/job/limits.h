/* limits.h - how large a job and the inputs that describe it may be. Each is far above what real
 * jobs bring, and keeps a slip from taking all of a host's memory or time. */
#pragma once

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION /* a fuzzer would spend all its time near them */
#define LIMIT_SHIFT 12
#else
#define LIMIT_SHIFT 0
#endif

enum {
    MOST_RANKS = 1 << (24 - LIMIT_SHIFT), /* of a job; also the slots of a host */
    MOST_LOCAL_RANKS = 1 << (16 - LIMIT_SHIFT),
    MOST_HOSTS = 1 << (20 - LIMIT_SHIFT), /* of one list, and the names that its ranges stand for */
    MOST_LISTED_HOSTS = 2 * MOST_HOSTS,   /* in all the lists of a command line */
    MOST_FILE_WORDS = 1 << (21 - LIMIT_SHIFT), /* in a file of programs */
};
