package mpi;

/** This rank's edges in a distributed graph. */
public final class DistGraphNeighbors {
    final int[] sources, sourceWeights, destinations, destinationWeights;
    private final boolean weighted;

    DistGraphNeighbors(int inDegree, int outDegree, boolean weighted) {
        sources = new int[inDegree];
        sourceWeights = new int[inDegree];
        destinations = new int[outDegree];
        destinationWeights = new int[outDegree];
        this.weighted = weighted;
    }

    public int getInDegree() {
        return sources.length;
    }

    public int getOutDegree() {
        return destinations.length;
    }

    public boolean isWeighted() {
        return weighted;
    }

    public int getSource(int i) {
        return sources[i];
    }

    public int getSourceWeight(int i) {
        return sourceWeights[i];
    }

    public int getDestination(int i) {
        return destinations[i];
    }

    public int getDestinationWeight(int i) {
        return destinationWeights[i];
    }
}
