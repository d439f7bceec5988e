import java.util.*;
import mpi.*;

/** Runs every group of checks in one job of three ranks, since a JVM is slow to start. */
public class Check {
    static final Intracomm world = MPI.COMM_WORLD;
    static int rank, next, previous;

    interface Action {
        void run() throws MPIException;
    }

    static void equal(Object actual, Object expected) {
        if (!Objects.deepEquals(actual, expected))
            throw new AssertionError("got, expected: " +
                                     Arrays.deepToString(new Object[] {actual, expected}));
    }

    static <T extends Exception> T thrown(Class<T> kind, Action action) {
        try {
            action.run();
        } catch (Exception exception) {
            return kind.cast(exception);
        }
        throw new AssertionError("no " + kind.getName());
    }

    static int[] ints(int... values) {
        return values;
    }

    static int[] ints(java.nio.IntBuffer buffer) {
        int[] values = new int[buffer.capacity()];
        MPI.slice(buffer, 0).get(values);
        return values;
    }

    static java.nio.IntBuffer direct(int... values) {
        return MPI.newIntBuffer(values.length).put(values);
    }

    public static void main(String[] arguments) throws Exception {
        equal(MPI.isInitialized(), false);
        equal(MPI.InitThread(arguments, MPI.THREAD_MULTIPLE), MPI.THREAD_MULTIPLE);
        if (arguments.length > 0) {
            Resources.answerParent(arguments[0]);
            MPI.Finalize();
            return;
        }
        equal(world.getSize(), 3);
        rank = world.getRank();
        next = (rank + 1) % 3;
        previous = (rank + 2) % 3;
        Messages.check();
        Collectives.check();
        Resources.check();
        MPI.Finalize();
        equal(MPI.isFinalized(), true);
        System.out.println("passed");
    }
}
