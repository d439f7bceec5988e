package mpi;

import java.nio.Buffer;

/**
 * A copy, outside the heap, of the part of an array that one call uses. MPI works on the copy, so
 * the collector is free to run and to move the array for as long as the call waits.
 */
final class Stage {
    final int slot; // of the argument
    final long length;
    Stage next;

    private final Object array;
    private final long offset; // of the buffer in the array, in bytes
    private final Layout layout;
    private final Use use;
    private long origin; // where the buffer's first byte would be in the copy
    private long allocation;

    Stage(int slot, Object buffer, Layout layout, Use use) {
        boolean wrapped = buffer instanceof Buffer;
        this.array = wrapped ? ((Buffer)buffer).array() : buffer;
        this.offset =
            wrapped ? (long)((Buffer)buffer).arrayOffset() * Layout.elementSize(buffer) : 0;
        this.slot = slot;
        this.layout = layout;
        this.use = use;
        this.length = layout.end - layout.start;
    }

    private static long allocate(long length) {
        long address = Native.allocate(Math.max(length, 1));
        if (address == 0)
            throw new OutOfMemoryError("no room for a copy of " + length + " bytes of an array");
        return address;
    }

    /**
     * Makes the copy at an address, or in memory of its own if that is 0, and returns the argument.
     * Without a status to go by, all that is copied back must first be copied out.
     */
    long fill(long address, boolean hasStatus) {
        if (address == 0)
            address = allocation = allocate(length);
        origin = address - layout.start;
        if (use != Use.WRITE && !(use == Use.RECEIVE && hasStatus && layout.type.dense))
            copy(false);
        return origin;
    }

    /** Brings the results back. status is the address of the call's status, or 0. */
    void drain(long status) {
        if (use == Use.RECEIVE && status != 0 && layout.type.dense)
            Native.copyBytes(array, offset, origin, Math.min(length, Native.receivedLength(status)),
                             true);
        else if (use != Use.READ)
            copy(true);
    }

    void release() {
        if (allocation != 0)
            Native.release(allocation);
        allocation = 0;
    }

    private void copy(boolean toArray) {
        if (layout.counts == null)
            copyBlock(0, layout.count, toArray);
        for (int i = 0; layout.counts != null && i < layout.counts.length; i++)
            copyBlock(layout.displacements[i] * layout.type.extent, layout.counts[i], toArray);
    }

    /** Gaps are never written back: another thread may be using them. */
    private void copyBlock(long start, long count, boolean toArray) {
        Datatype type = layout.type;
        long bytes = count * type.size;
        if (bytes <= 0)
            return;
        if (type.dense) {
            Native.copyBytes(array, offset + start, origin + start, bytes, toArray);
            return;
        }
        long packed = allocate(bytes);
        Native.copyElements(array, offset + start, origin + start, count, type.handle, packed,
                            bytes, toArray);
        Native.release(packed);
    }
}
