package mpi;

import java.nio.Buffer;

/** The part of Comm that sends and receives. */
abstract class PointToPoint extends Labelled {
    PointToPoint(long handle) {
        super("Comm_", Handles.MPI_COMM_NULL, handle);
    }

    final Call envelope(Call call, int peer, int tag) {
        return call.with(peer).with(tag).with(this);
    }

    private Call outgoing(Object buffer, int count, Datatype type, int destination, int tag) {
        return envelope(Call.begin().data(buffer, count, type, Use.READ), destination, tag);
    }

    private Call incoming(Object buffer, int count, Datatype type, int source, int tag) {
        return envelope(Call.begin().data(buffer, count, type, Use.RECEIVE), source, tag);
    }

    public void send(Object buffer, int count, Datatype type, int destination, int tag)
        throws MPIException {
        outgoing(buffer, count, type, destination, tag).run("Send");
    }

    public Request iSend(Buffer buffer, int count, Datatype type, int destination, int tag)
        throws MPIException {
        return outgoing(buffer, count, type, destination, tag).start("Isend");
    }

    public Prequest sendInit(Buffer buffer, int count, Datatype type, int destination, int tag)
        throws MPIException {
        return outgoing(Call.direct(buffer), count, type, destination, tag)
            .start("Send_init", new Prequest());
    }

    public void bSend(Object buffer, int count, Datatype type, int destination, int tag)
        throws MPIException {
        outgoing(buffer, count, type, destination, tag).run("Bsend");
    }

    public Request ibSend(Buffer buffer, int count, Datatype type, int destination, int tag)
        throws MPIException {
        return outgoing(buffer, count, type, destination, tag).start("Ibsend");
    }

    public Prequest bSendInit(Buffer buffer, int count, Datatype type, int destination, int tag)
        throws MPIException {
        return outgoing(Call.direct(buffer), count, type, destination, tag)
            .start("Bsend_init", new Prequest());
    }

    public void sSend(Object buffer, int count, Datatype type, int destination, int tag)
        throws MPIException {
        outgoing(buffer, count, type, destination, tag).run("Ssend");
    }

    public Request isSend(Buffer buffer, int count, Datatype type, int destination, int tag)
        throws MPIException {
        return outgoing(buffer, count, type, destination, tag).start("Issend");
    }

    public Prequest sSendInit(Buffer buffer, int count, Datatype type, int destination, int tag)
        throws MPIException {
        return outgoing(Call.direct(buffer), count, type, destination, tag)
            .start("Ssend_init", new Prequest());
    }

    public void rSend(Object buffer, int count, Datatype type, int destination, int tag)
        throws MPIException {
        outgoing(buffer, count, type, destination, tag).run("Rsend");
    }

    public Request irSend(Buffer buffer, int count, Datatype type, int destination, int tag)
        throws MPIException {
        return outgoing(buffer, count, type, destination, tag).start("Irsend");
    }

    public Prequest rSendInit(Buffer buffer, int count, Datatype type, int destination, int tag)
        throws MPIException {
        return outgoing(Call.direct(buffer), count, type, destination, tag)
            .start("Rsend_init", new Prequest());
    }

    public Status recv(Object buffer, int count, Datatype type, int source, int tag)
        throws MPIException {
        return incoming(buffer, count, type, source, tag).runForStatus("Recv");
    }

    public Request iRecv(Buffer buffer, int count, Datatype type, int source, int tag)
        throws MPIException {
        return incoming(buffer, count, type, source, tag).start("Irecv");
    }

    public Prequest recvInit(Buffer buffer, int count, Datatype type, int source, int tag)
        throws MPIException {
        return incoming(Call.direct(buffer), count, type, source, tag)
            .start("Recv_init", new Prequest());
    }

    public Status sendRecv(Object out, int outCount, Datatype outType, int destination, int outTag,
                           Object in, int inCount, Datatype inType, int source, int inTag)
        throws MPIException {
        Call call =
            Call.begin().data(out, outCount, outType, Use.READ).with(destination).with(outTag);
        return envelope(call.data(in, inCount, inType, Use.RECEIVE), source, inTag)
            .runForStatus("Sendrecv");
    }

    public Status sendRecvReplace(Object buffer, int count, Datatype type, int destination,
                                  int outTag, int source, int inTag) throws MPIException {
        Call call =
            Call.begin().data(buffer, count, type, Use.UPDATE).with(destination).with(outTag);
        return envelope(call, source, inTag).runForStatus("Sendrecv_replace");
    }

    public Status probe(int source, int tag) throws MPIException {
        return envelope(Call.begin(), source, tag).runForStatus("Probe");
    }

    /** Null when there is no such message. */
    public Status iProbe(int source, int tag) throws MPIException {
        Call call = envelope(Call.begin(), source, tag).result();
        Status status = call.runForStatus("Iprobe");
        return call.intResult(0) != 0 ? status : null;
    }

    /** Adds only the bytes that one pack or unpack touches, so a loop of them takes linear time. */
    private Call packedPart(Call call, byte[] packed, int position, int count, Datatype type,
                            Use use) throws MPIException {
        int room = Math.min(packSize(count, type), packed.length - position);
        return call.memory(MPI.slice(packed, position), new Layout(room, MPI.BYTE), use)
            .with(room)
            .result();
    }

    /** Returns the position after the packed elements. */
    public int pack(Object buffer, int count, Datatype type, byte[] packed, int position)
        throws MPIException {
        Call call = Call.begin().data(buffer, count, type, Use.READ);
        return position + packedPart(call, packed, position, count, type, Use.UPDATE)
                              .with(this)
                              .run("Pack")
                              .intResult(0);
    }

    /** Returns the position after the unpacked elements. */
    public int unpack(byte[] packed, int position, Object buffer, int count, Datatype type)
        throws MPIException {
        Call call = packedPart(Call.begin(), packed, position, count, type, Use.READ);
        return position +
            call.data(buffer, count, type, Use.UPDATE).with(this).run("Unpack").intResult(0);
    }

    public int packSize(int count, Datatype type) throws MPIException {
        return Call.begin().with(count).with(type).with(this).runForInt("Pack_size");
    }
}
