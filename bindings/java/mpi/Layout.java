package mpi;

import java.lang.reflect.Array;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.Arrays;

/** Where a call's elements lie in a buffer: in one run, or in a block for each peer. */
final class Layout {
    final Datatype type;
    final long count;
    final int[] counts, displacements; // null for one run
    long start, end;                   // the bytes that they span

    Layout(long count, Datatype type) {
        this.type = type;
        this.count = count;
        counts = displacements = null;
        include(0, count);
    }

    Layout(int[] counts, int[] displacements, Datatype type, int peers) {
        this.type = type;
        this.count = 0;
        this.counts = first(peers, counts);
        this.displacements = first(peers, displacements);
        for (int i = 0; i < peers; i++)
            include(displacements[i] * type.extent, counts[i]);
    }

    /** A copy of the entries that MPI will read. */
    static int[] first(int length, int[] numbers) {
        if (numbers.length < length)
            throw new IndexOutOfBoundsException("an array has " + numbers.length +
                                                " entries, but the call needs " + length);
        return Arrays.copyOf(numbers, length);
    }

    /** Widens the span to cover elements that begin at a byte displacement. */
    Layout include(long displacement, long elements) {
        if (elements <= 0 || type.size == 0)
            return this;
        long reach = Math.multiplyExact(elements - 1, type.extent);
        long low = displacement + type.trueLb + Math.min(reach, 0);
        long high = Math.addExact(displacement + type.trueLb + type.trueExtent, Math.max(reach, 0));
        boolean isFirst = start == end;
        start = isFirst ? low : Math.min(start, low);
        end = isFirst ? high : Math.max(end, high);
        return this;
    }

    void checkFits(Object buffer) {
        long room = buffer == null ? 0 : bytesIn(buffer);
        if (start < 0 || end > room)
            throw new IndexOutOfBoundsException("the call uses bytes " + start + " to " +
                                                (end - 1) + " of a buffer that has " + room);
    }

    static long bytesIn(Object buffer) {
        long size = elementSize(buffer);
        return size *
            (buffer instanceof Buffer ? ((Buffer)buffer).capacity() : Array.getLength(buffer));
    }

    static int elementSize(Object buffer) {
        if (buffer instanceof byte[] || buffer instanceof ByteBuffer || buffer instanceof boolean[])
            return 1;
        if (buffer instanceof double[] || buffer instanceof DoubleBuffer ||
            buffer instanceof long[] || buffer instanceof LongBuffer)
            return 8;
        if (buffer instanceof int[] || buffer instanceof IntBuffer || buffer instanceof float[] ||
            buffer instanceof FloatBuffer)
            return 4;
        if (buffer instanceof char[] || buffer instanceof CharBuffer || buffer instanceof short[] ||
            buffer instanceof ShortBuffer)
            return 2;
        throw new IllegalArgumentException(
            "a buffer is an array of a primitive type or a java.nio.Buffer, not a " +
            buffer.getClass().getSimpleName());
    }
}
