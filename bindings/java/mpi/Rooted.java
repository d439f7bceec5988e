package mpi;

import java.nio.Buffer;

/**
 * The part of Comm with the barrier and the collectives that move data to or from a root. Forms
 * with one buffer work in place at the root.
 */
abstract class Rooted extends Roles {
    Rooted(long handle) {
        super(handle);
    }

    public void barrier() throws MPIException {
        Call.on(this).run("Barrier");
    }

    public Request iBarrier() throws MPIException {
        return Call.on(this).start("Ibarrier");
    }

    private Call bcastCall(Object buffer, int count, Datatype type, int root) throws MPIException {
        int blocks = root == MPI.PROC_NULL ? 0 : 1;
        return Call.begin()
            .data(buffer, count, type, isRoot(root) ? Use.READ : Use.WRITE, blocks)
            .with(root)
            .with(this);
    }

    public void bcast(Object buffer, int count, Datatype type, int root) throws MPIException {
        bcastCall(buffer, count, type, root).run("Bcast");
    }

    public Request iBcast(Buffer buffer, int count, Datatype type, int root) throws MPIException {
        return bcastCall(buffer, count, type, root).start("Ibcast");
    }

    // ---- To and from a root ----

    private Call gatherCall(Object out, int outCount, Datatype outType, Object in, int inCount,
                            Datatype inType, int root) throws MPIException {
        Call call = Call.begin().data(out, outCount, outType, Use.READ, ownBlock(root));
        return call.data(in, inCount, inType, resultOf(out), atRoot(root)).with(root).with(this);
    }

    public void gather(Object out, int outCount, Datatype outType, Object in, int inCount,
                       Datatype inType, int root) throws MPIException {
        gatherCall(out, outCount, outType, in, inCount, inType, root).run("Gather");
    }

    public Request iGather(Buffer out, int outCount, Datatype outType, Buffer in, int inCount,
                           Datatype inType, int root) throws MPIException {
        return gatherCall(out, outCount, outType, in, inCount, inType, root).start("Igather");
    }

    public void gather(Object buffer, int count, Datatype type, int root) throws MPIException {
        gather(inPlaceAtRoot(buffer, root), count, type, buffer, count, type, root);
    }

    public Request iGather(Buffer buffer, int count, Datatype type, int root) throws MPIException {
        return gatherCall(inPlaceAtRoot(buffer, root), count, type, buffer, count, type, root)
            .start("Igather");
    }

    private Call gathervCall(Object out, int outCount, Datatype outType, Object in, int[] inCounts,
                             int[] inPlaces, Datatype inType, int root) throws MPIException {
        Call call = Call.begin().data(out, outCount, outType, Use.READ, ownBlock(root));
        return call.blocks(in, inCounts, inPlaces, inType, resultOf(out), atRoot(root))
            .with(root)
            .with(this);
    }

    public void gatherv(Object out, int outCount, Datatype outType, Object in, int[] inCounts,
                        int[] inPlaces, Datatype inType, int root) throws MPIException {
        gathervCall(out, outCount, outType, in, inCounts, inPlaces, inType, root).run("Gatherv");
    }

    public Request iGatherv(Buffer out, int outCount, Datatype outType, Buffer in, int[] inCounts,
                            int[] inPlaces, Datatype inType, int root) throws MPIException {
        return gathervCall(out, outCount, outType, in, inCounts, inPlaces, inType, root)
            .start("Igatherv");
    }

    public void gatherv(Object buffer, int[] counts, int[] places, Datatype type, int root)
        throws MPIException {
        gatherv(Call.IN_PLACE, 0, MPI.BYTE, buffer, counts, places, type, root);
    }

    public Request iGatherv(Buffer buffer, int[] counts, int[] places, Datatype type, int root)
        throws MPIException {
        return gathervCall(Call.IN_PLACE, 0, MPI.BYTE, buffer, counts, places, type, root)
            .start("Igatherv");
    }

    public void gatherv(Object buffer, int count, Datatype type, int root) throws MPIException {
        gatherv(buffer, count, type, null, null, null, null, root);
    }

    public Request iGatherv(Buffer buffer, int count, Datatype type, int root) throws MPIException {
        return gathervCall(buffer, count, type, null, null, null, null, root).start("Igatherv");
    }

    private Call scatterCall(Object out, int outCount, Datatype outType, Object in, int inCount,
                             Datatype inType, int root) throws MPIException {
        Call call = Call.begin().data(out, outCount, outType, Use.READ, atRoot(root));
        return call.data(in, inCount, inType, Use.WRITE, ownBlock(root)).with(root).with(this);
    }

    public void scatter(Object out, int outCount, Datatype outType, Object in, int inCount,
                        Datatype inType, int root) throws MPIException {
        scatterCall(out, outCount, outType, in, inCount, inType, root).run("Scatter");
    }

    public Request iScatter(Buffer out, int outCount, Datatype outType, Buffer in, int inCount,
                            Datatype inType, int root) throws MPIException {
        return scatterCall(out, outCount, outType, in, inCount, inType, root).start("Iscatter");
    }

    public void scatter(Object buffer, int count, Datatype type, int root) throws MPIException {
        scatter(buffer, count, type, inPlaceAtRoot(buffer, root), count, type, root);
    }

    public Request iScatter(Buffer buffer, int count, Datatype type, int root) throws MPIException {
        return scatterCall(buffer, count, type, inPlaceAtRoot(buffer, root), count, type, root)
            .start("Iscatter");
    }

    private Call scattervCall(Object out, int[] outCounts, int[] outPlaces, Datatype outType,
                              Object in, int inCount, Datatype inType, int root)
        throws MPIException {
        Call call = Call.begin().blocks(out, outCounts, outPlaces, outType, Use.READ, atRoot(root));
        return call.data(in, inCount, inType, Use.WRITE, ownBlock(root)).with(root).with(this);
    }

    public void scatterv(Object out, int[] outCounts, int[] outPlaces, Datatype outType, Object in,
                         int inCount, Datatype inType, int root) throws MPIException {
        scattervCall(out, outCounts, outPlaces, outType, in, inCount, inType, root).run("Scatterv");
    }

    public Request iScatterv(Buffer out, int[] outCounts, int[] outPlaces, Datatype outType,
                             Buffer in, int inCount, Datatype inType, int root)
        throws MPIException {
        return scattervCall(out, outCounts, outPlaces, outType, in, inCount, inType, root)
            .start("Iscatterv");
    }

    public void scatterv(Object buffer, int[] counts, int[] places, Datatype type, int root)
        throws MPIException {
        scatterv(buffer, counts, places, type, Call.IN_PLACE, 0, MPI.BYTE, root);
    }

    public Request iScatterv(Buffer buffer, int[] counts, int[] places, Datatype type, int root)
        throws MPIException {
        return scattervCall(buffer, counts, places, type, Call.IN_PLACE, 0, MPI.BYTE, root)
            .start("Iscatterv");
    }

    public void scatterv(Object buffer, int count, Datatype type, int root) throws MPIException {
        scatterv(null, null, null, null, buffer, count, type, root);
    }

    public Request iScatterv(Buffer buffer, int count, Datatype type, int root)
        throws MPIException {
        return scattervCall(null, null, null, null, buffer, count, type, root).start("Iscatterv");
    }
}
