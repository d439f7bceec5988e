package mpi;

/** The part of Comm that knows which buffers a collective uses on this rank, and how far. */
abstract class Roles extends PointToPoint {
    // Asked for once. The rank is stored last; remoteSize is 0 within one group.
    private volatile int rank = -1;
    private int size, remoteSize;

    Roles(long handle) {
        super(handle);
    }

    private void learnShape() throws MPIException {
        if (rank >= 0 && !isNull())
            return;
        size = Call.on(this).runForInt("Comm_size");
        if (Call.on(this).runForFlag("Comm_test_inter"))
            remoteSize = Call.on(this).runForInt("Comm_remote_size");
        rank = Call.on(this).runForInt("Comm_rank");
    }

    public int getRank() throws MPIException {
        learnShape();
        return rank;
    }

    public int getSize() throws MPIException {
        learnShape();
        return size;
    }

    public boolean isInter() throws MPIException {
        learnShape();
        return remoteSize > 0;
    }

    public int getTopology() throws MPIException {
        return Call.on(this).runForInt("Topo_test");
    }

    final int peers() throws MPIException {
        return isInter() ? remoteSize : size;
    }

    final boolean isRoot(int root) throws MPIException {
        return root == (isInter() ? MPI.ROOT : rank);
    }

    /** The blocks in the root's buffer: none on other ranks. */
    final int atRoot(int root) throws MPIException {
        return isRoot(root) ? peers() : 0;
    }

    /** 1 if this rank has a block of its own in a rooted collective, else 0. */
    final int ownBlock(int root) throws MPIException {
        return isInter() && root < 0 ? 0 : 1;
    }

    final Object inPlaceAtRoot(Object buffer, int root) throws MPIException {
        return isRoot(root) ? Call.IN_PLACE : buffer;
    }

    static Use resultOf(Object out) {
        return out == Call.IN_PLACE ? Use.UPDATE : Use.WRITE;
    }

    /** The neighbours that this rank hears from, or else sends to. */
    final int degree(boolean incoming) throws MPIException {
        int topology = getTopology();
        if (topology == MPI.CART)
            return 2 * Call.on(this).runForInt("Cartdim_get");
        if (topology == MPI.GRAPH)
            return Call.on(this).with(getRank()).runForInt("Graph_neighbors_count");
        return Call.on(this)
            .result()
            .result()
            .result()
            .run("Dist_graph_neighbors_count")
            .intResult(incoming ? 0 : 1);
    }
}
