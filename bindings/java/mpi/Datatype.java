package mpi;

import java.lang.reflect.Array;
import java.util.Arrays;

/**
 * A layout of elements. Sizes and bounds are given in units of the Java type that it was built
 * from, and in bytes for a struct. The H constructors and createResized take bytes.
 */
public final class Datatype extends Labelled implements Cloneable {
    final Class<?> base;
    final int baseSize;
    final boolean dense; // whether its elements are simply consecutive bytes
    final long size, lb, extent, trueLb, trueExtent; // in bytes

    /** A predefined type, which exists before MPI can be asked about it. */
    Datatype(long handle, Class<?> base, int size, int trueExtent, int extent) {
        super("Type_", Handles.MPI_DATATYPE_NULL, handle);
        this.base = base;
        this.baseSize = Layout.elementSize(Array.newInstance(base, 0));
        this.dense = size == extent;
        this.size = size;
        this.extent = extent;
        this.trueExtent = trueExtent;
        lb = trueLb = 0;
    }

    Datatype(long handle, Class<?> base, int size) {
        this(handle, base, size, size, size);
    }

    private Datatype(long handle, Datatype old, boolean dense) throws MPIException {
        super("Type_", Handles.MPI_DATATYPE_NULL, handle);
        this.base = old.base;
        this.baseSize = old.baseSize;
        this.dense = dense;
        size = Call.on(this).runForLong("Type_size_c");
        Call bounds = Call.on(this).result().result().run("Type_get_extent");
        lb = bounds.longResult(0);
        extent = bounds.longResult(1);
        bounds = Call.on(this).result().result().run("Type_get_true_extent");
        trueLb = bounds.longResult(0);
        trueExtent = bounds.longResult(1);
    }

    int inUnits(long bytes) {
        return Math.toIntExact(bytes / baseSize);
    }

    public int getLb() throws MPIException {
        return inUnits(lb);
    }

    public int getExtent() throws MPIException {
        return inUnits(extent);
    }

    public int getTrueLb() throws MPIException {
        return inUnits(trueLb);
    }

    public int getTrueExtent() throws MPIException {
        return inUnits(trueExtent);
    }

    public int getSize() throws MPIException {
        return inUnits(size);
    }

    public void commit() throws MPIException {
        Call.begin().result(handle).run("Type_commit");
    }

    public Datatype dup() throws MPIException {
        return passAttributes(new Datatype(Call.on(this).runForLong("Type_dup"), this, dense));
    }

    @Override
    public Datatype clone() {
        return Attempt.unchecked(this::dup);
    }

    /** Wraps a handle that the library made of this type. */
    Datatype derived(long made) throws MPIException {
        return made == handle ? this : new Datatype(made, this, false);
    }

    private Datatype derive(Call call, String function) throws MPIException {
        return derived(call.with(this).runForLong(function));
    }

    public static Datatype createContiguous(int count, Datatype old) throws MPIException {
        return new Datatype(Call.begin().with(count).with(old).runForLong("Type_contiguous"), old,
                            old.dense);
    }

    public static Datatype createVector(int count, int length, int stride, Datatype old)
        throws MPIException {
        return old.derive(Call.begin().with(count).with(length).with(stride), "Type_vector");
    }

    public static Datatype createHVector(int count, int length, int stride, Datatype old)
        throws MPIException {
        return old.derive(Call.begin().with(count).with(length).with(stride),
                          "Type_create_hvector");
    }

    public static Datatype createIndexed(int[] lengths, int[] displacements, Datatype old)
        throws MPIException {
        return old.derive(Call.begin()
                              .with(lengths.length)
                              .with(lengths)
                              .with(Layout.first(lengths.length, displacements)),
                          "Type_indexed");
    }

    public static Datatype createHIndexed(int[] lengths, int[] displacements, Datatype old)
        throws MPIException {
        return old.derive(blocksAt(lengths, displacements), "Type_create_hindexed");
    }

    public static Datatype createStruct(int[] lengths, int[] displacements, Datatype[] types)
        throws MPIException {
        Call call = blocksAt(lengths, displacements).with(Arrays.copyOf(types, lengths.length));
        return MPI.BYTE.derived(call.runForLong("Type_create_struct"));
    }

    public static Datatype createResized(Datatype old, int lb, int extent) throws MPIException {
        return old.derived(Call.on(old).with(lb).with(extent).runForLong("Type_create_resized"));
    }

    private static Call blocksAt(int[] lengths, int[] displacements) {
        long[] addresses = new long[lengths.length];
        for (int i = 0; i < lengths.length; i++)
            addresses[i] = displacements[i];
        return Call.begin().with(lengths.length).with(lengths).array(addresses, Use.READ);
    }
}
