package mpi;

/** This rank's two partners in a shift along a grid. */
public final class ShiftParms {
    private final int source, destination;

    ShiftParms(int source, int destination) {
        this.source = source;
        this.destination = destination;
    }

    public int getRankSource() {
        return source;
    }

    public int getRankDest() {
        return destination;
    }
}
