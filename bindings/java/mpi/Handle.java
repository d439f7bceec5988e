package mpi;

/** What stands for a C handle. */
abstract class Handle {
    long handle;
    final String prefix; // of the C functions on this kind, as in "Comm_"
    private final long nullHandle;

    Handle(String prefix, long nullHandle, long handle) {
        this.prefix = prefix;
        this.nullHandle = nullHandle;
        this.handle = handle;
    }

    public boolean isNull() {
        return handle == nullHandle;
    }

    /** Calls a function that takes the handle's address and ends its life. */
    void end(String function) throws MPIException {
        handle = Call.begin().result(handle).run(function).longResult(0);
    }

    static long[] numbersOf(Handle[] objects) {
        long[] numbers = new long[objects.length];
        for (int i = 0; i < objects.length; i++)
            numbers[i] = objects[i].handle;
        return numbers;
    }
}
