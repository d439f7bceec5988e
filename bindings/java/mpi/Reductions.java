package mpi;

import java.nio.Buffer;

/** The part of Comm with the reductions. Forms with one buffer work in place. */
abstract class Reductions extends Exchanges {
    Reductions(long handle) {
        super(handle);
    }

    /** The arguments up to the operation, for a call that uses both buffers in full. */
    static Call operands(Object out, Object in, Use use, int count, Datatype type, Op op)
        throws MPIException {
        Layout layout = new Layout(count, type);
        return op.addTo(
            Call.begin().memory(out, layout, Use.READ).memory(in, layout, use).with(count), type);
    }

    static long total(int[] counts) {
        long sum = 0;
        for (int count : counts)
            sum += Math.max(count, 0);
        return sum;
    }

    /** The buffers of a reduction whose result is shared out. */
    private static Call scattered(Object out, long all, Object in, long own, Datatype type) {
        Call call = Call.begin().memory(out, new Layout(all, type), Use.READ);
        return call.memory(in, new Layout(out == Call.IN_PLACE ? all : own, type), resultOf(out));
    }

    public static void reduceLocal(Object in, Object inOut, int count, Datatype type, Op op)
        throws MPIException {
        operands(in, inOut, Use.UPDATE, count, type, op).run("Reduce_local");
    }

    private Call reduceCall(Object out, Object in, int count, Datatype type, Op op, int root)
        throws MPIException {
        Call call = Call.begin().memory(out, count, type, Use.READ, ownBlock(root) > 0);
        call.memory(in, count, type, resultOf(out), isRoot(root)).with(count);
        return op.addTo(call, type).with(root).with(this);
    }

    public void reduce(Object out, Object in, int count, Datatype type, Op op, int root)
        throws MPIException {
        reduceCall(out, in, count, type, op, root).run("Reduce");
    }

    public Request iReduce(Buffer out, Buffer in, int count, Datatype type, Op op, int root)
        throws MPIException {
        return reduceCall(out, in, count, type, op, root).start("Ireduce");
    }

    public void reduce(Object buffer, int count, Datatype type, Op op, int root)
        throws MPIException {
        reduce(inPlaceAtRoot(buffer, root), buffer, count, type, op, root);
    }

    public Request iReduce(Buffer buffer, int count, Datatype type, Op op, int root)
        throws MPIException {
        return reduceCall(inPlaceAtRoot(buffer, root), buffer, count, type, op, root)
            .start("Ireduce");
    }

    private Call allReduceCall(Object out, Object in, int count, Datatype type, Op op)
        throws MPIException {
        return operands(out, in, resultOf(out), count, type, op).with(this);
    }

    public void allReduce(Object out, Object in, int count, Datatype type, Op op)
        throws MPIException {
        allReduceCall(out, in, count, type, op).run("Allreduce");
    }

    public Request iAllReduce(Buffer out, Buffer in, int count, Datatype type, Op op)
        throws MPIException {
        return allReduceCall(out, in, count, type, op).start("Iallreduce");
    }

    public void allReduce(Object buffer, int count, Datatype type, Op op) throws MPIException {
        allReduce(Call.IN_PLACE, buffer, count, type, op);
    }

    public Request iAllReduce(Buffer buffer, int count, Datatype type, Op op) throws MPIException {
        return allReduceCall(Call.IN_PLACE, buffer, count, type, op).start("Iallreduce");
    }

    private Call reduceScatterCall(Object out, Object in, int[] counts, Datatype type, Op op)
        throws MPIException {
        int[] used = Layout.first(getSize(), counts);
        return op.addTo(scattered(out, total(used), in, used[getRank()], type).with(used), type)
            .with(this);
    }

    public void reduceScatter(Object out, Object in, int[] counts, Datatype type, Op op)
        throws MPIException {
        reduceScatterCall(out, in, counts, type, op).run("Reduce_scatter");
    }

    public Request iReduceScatter(Buffer out, Buffer in, int[] counts, Datatype type, Op op)
        throws MPIException {
        return reduceScatterCall(out, in, counts, type, op).start("Ireduce_scatter");
    }

    public void reduceScatter(Object buffer, int[] counts, Datatype type, Op op)
        throws MPIException {
        reduceScatter(Call.IN_PLACE, buffer, counts, type, op);
    }

    public Request iReduceScatter(Buffer buffer, int[] counts, Datatype type, Op op)
        throws MPIException {
        return reduceScatterCall(Call.IN_PLACE, buffer, counts, type, op).start("Ireduce_scatter");
    }

    private Call reduceScatterBlockCall(Object out, Object in, int count, Datatype type, Op op)
        throws MPIException {
        return op.addTo(scattered(out, (long)count * getSize(), in, count, type).with(count), type)
            .with(this);
    }

    public void reduceScatterBlock(Object out, Object in, int count, Datatype type, Op op)
        throws MPIException {
        reduceScatterBlockCall(out, in, count, type, op).run("Reduce_scatter_block");
    }

    public Request iReduceScatterBlock(Buffer out, Buffer in, int count, Datatype type, Op op)
        throws MPIException {
        return reduceScatterBlockCall(out, in, count, type, op).start("Ireduce_scatter_block");
    }

    public void reduceScatterBlock(Object buffer, int count, Datatype type, Op op)
        throws MPIException {
        reduceScatterBlock(Call.IN_PLACE, buffer, count, type, op);
    }

    public Request iReduceScatterBlock(Buffer buffer, int count, Datatype type, Op op)
        throws MPIException {
        return reduceScatterBlockCall(Call.IN_PLACE, buffer, count, type, op)
            .start("Ireduce_scatter_block");
    }
}
