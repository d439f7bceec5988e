package mpi;

import java.io.IOException;
import java.net.URI;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The few things that Java cannot do itself; native.c has their bodies. */
final class Native {
    private static final Map<String, Long> functions = new ConcurrentHashMap<>();

    static {
        System.load(jarFolder() + "/muster/java.so");
    }

    private Native() {}

    /** The C side lies beside the jar, so no library path is needed. */
    private static String jarFolder() {
        String url = Native.class.getResource("Native.class").getPath();
        try {
            URI jar = URI.create(url.substring(0, url.lastIndexOf('!')));
            return new java.io.File(jar).getCanonicalFile().getParent();
        } catch (IOException | RuntimeException cause) {
            throw new LinkageError("mpi.jar works only in its place in Muster's lib folder", cause);
        }
    }

    /** The address of the C function that has this name after its MPI_. */
    static long function(String name) {
        Long address = functions.get(name);
        if (address == null) {
            address = find("MPI_" + name);
            if (address == 0)
                throw new UnsatisfiedLinkError("the MPI library has no MPI_" + name);
            functions.put(name, address);
        }
        return address;
    }

    /** Calls a function with the thirteen 64-bit words at an address. */
    static native int invoke(long function, long words);

    /** Calls a function that takes nothing and returns a double. */
    static native double readClock(long function);

    /** A C function's address, or 0. The user function "reduce_in_java" calls Op.apply. */
    static native long find(String name);

    static native long addressOf(Buffer direct);

    static native ByteBuffer bufferAt(long address, long length);

    /** C's malloc. */
    static native long allocate(long length);

    static native void release(long address);

    /** The bytes that the MPI_Status at an address counts. */
    static native long receivedLength(long status);

    /** Copies between an array, from a byte offset on, and memory outside Java's heap. */
    static native void copyBytes(Object array, long offset, long outside, long length,
                                 boolean toArray);

    /** The same for only the bytes that a datatype names, by way of the space at packed. */
    static native void copyElements(Object array, long offset, long outside, long count, long type,
                                    long packed, long length, boolean toArray);
}
