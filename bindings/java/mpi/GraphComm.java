package mpi;

/** A communicator whose ranks form a graph. */
public final class GraphComm extends Intracomm {
    GraphComm(long handle) {
        super(handle);
    }

    @Override
    GraphComm like(long other) {
        return new GraphComm(other);
    }

    @Override
    public GraphComm dup() throws MPIException {
        return (GraphComm)super.dup();
    }

    @Override
    public GraphComm dupWithInfo(Info info) throws MPIException {
        return (GraphComm)super.dupWithInfo(info);
    }

    @Override
    public GraphComm iDup() throws MPIException {
        return (GraphComm)super.iDup();
    }

    @Override
    public GraphComm clone() {
        return (GraphComm)super.clone();
    }

    public GraphParms getDims() throws MPIException {
        Call sizes = Call.on(this).result().result().run("Graphdims_get");
        int[] index = new int[sizes.intResult(0)], edges = new int[sizes.intResult(1)];
        Call.on(this)
            .with(index.length)
            .with(edges.length)
            .array(index, Use.WRITE)
            .array(edges, Use.WRITE)
            .run("Graph_get");
        return new GraphParms(index, edges);
    }

    public int[] getNeighbors(int rank) throws MPIException {
        int[] ranks = new int[Call.on(this).with(rank).runForInt("Graph_neighbors_count")];
        Call.on(this).with(rank).with(ranks.length).array(ranks, Use.WRITE).run("Graph_neighbors");
        return ranks;
    }

    public DistGraphNeighbors getDistGraphNeighbors() throws MPIException {
        Call sizes = Call.on(this).result().result().result().run("Dist_graph_neighbors_count");
        DistGraphNeighbors all =
            new DistGraphNeighbors(sizes.intResult(0), sizes.intResult(1), sizes.intResult(2) != 0);
        Call call = Call.on(this)
                        .with(all.sources.length)
                        .array(all.sources, Use.WRITE)
                        .array(all.sourceWeights, Use.UPDATE);
        call.with(all.destinations.length)
            .array(all.destinations, Use.WRITE)
            .array(all.destinationWeights, Use.UPDATE)
            .run("Dist_graph_neighbors");
        return all;
    }

    public int map(int[] index, int[] edges) throws MPIException {
        return graph(index, edges).runForInt("Graph_map");
    }
}
