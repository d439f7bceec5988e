import java.io.*;
import java.nio.DoubleBuffer;
import java.nio.file.*;
import java.util.Locale;
import mpi.*;

/** Ping-pong and allreduce through Java, for two ranks. serve.h describes the protocol. */
public class Serve {
    static final int LINE = 8; // doubles
    static final int COMPILER_WARM_UP = 20_000;
    static final String[] KERNELS = {"latency", "latency_array", "allreduce", "allreduce_array"};
    static final Intracomm world = MPI.COMM_WORLD;
    static int rank;

    /** An array or a direct buffer, with a fresh value in each cache line. */
    static final class Payload {
        final DoubleBuffer values;
        final Object buffer;

        Payload(int count, boolean isArray) {
            values = isArray ? DoubleBuffer.allocate(count) : MPI.newDoubleBuffer(count);
            buffer = isArray ? values.array() : values;
        }

        Object write(double value) {
            for (int i = 0; i < values.capacity(); i += LINE)
                values.put(i, value);
            return buffer;
        }

        void check(double value) {
            for (int i = 0; i < values.capacity(); i += LINE)
                if (values.get(i) != value)
                    throw new AssertionError("a payload arrived wrong");
        }
    }

    static void step(boolean reduces, Payload out, Payload in, long step) throws MPIException {
        int count = in.values.capacity();
        if (reduces) {
            world.allReduce(out.write(step), in.buffer, count, MPI.DOUBLE, MPI.SUM);
            in.check(2.0 * step);
            return;
        }
        if (rank == 0)
            world.send(out.write(step), count, MPI.DOUBLE, 1, 0);
        world.recv(in.buffer, count, MPI.DOUBLE, 1 - rank, 0);
        in.check(step);
        if (rank == 1)
            world.send(out.write(step), count, MPI.DOUBLE, 0, 0);
    }

    static String measure(String kernel, int size, long steps) throws MPIException {
        boolean reduces = kernel.startsWith("allreduce"), isArray = kernel.endsWith("_array");
        Payload out = new Payload(size / 8, isArray), in = new Payload(size / 8, isArray);
        for (long step = -steps / 8 - 1; step < 0; step++)
            step(reduces, out, in, step);
        world.barrier();
        double start = System.nanoTime() / 1e9;
        for (long step = 1; step <= steps; step++)
            step(reduces, out, in, step);
        double end = System.nanoTime() / 1e9;
        world.barrier();
        return String.format(Locale.ROOT, "%.9f %.9f %d%n", start, end, reduces ? 1 : 2);
    }

    /** Only this thread: the compiler's and the collector's stay free. */
    static void pin(String cpus) throws IOException, InterruptedException {
        if (cpus.equals("any"))
            return;
        String thread =
            Files.readSymbolicLink(Path.of("/proc/thread-self")).getFileName().toString();
        if (new ProcessBuilder("taskset", "-pc", cpus.split(",")[rank], thread).start().waitFor() !=
            0)
            throw new IOException("cannot pin a rank");
    }

    public static void main(String[] arguments) throws Exception {
        MPI.Init(arguments);
        rank = world.getRank();
        pin(arguments[2]);
        for (int round = 0; round < 2; round++)
            for (String kernel : KERNELS)
                measure(kernel, 8, COMPILER_WARM_UP);
        try (BufferedReader commands = Files.newBufferedReader(Path.of(arguments[1], "" + rank));
             OutputStream results = new FileOutputStream(arguments[1] + "/results")) {
            results.write(("ready " + world.getSize() + "\n").getBytes());
            for (String line; (line = commands.readLine()) != null;) {
                String[] words = line.split(" ");
                results.write(
                    measure(words[0], Integer.parseInt(words[1]), Long.parseLong(words[2]))
                        .getBytes());
            }
        }
        MPI.Finalize();
    }
}
