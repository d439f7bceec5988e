package mpi;

/** What a call does with a buffer. */
enum Use {
    READ,
    /** Writes every element. */
    WRITE,
    /** Writes as many as its status says. */
    RECEIVE,
    /** Reads them, or may leave some as they are. */
    UPDATE
}
