package mpi;

import java.nio.Buffer;

/** A file that the ranks of a communicator have open together. */
public final class File extends Handle implements Shared {
    private Datatype elementType = MPI.BYTE;
    private Request split; // keeps the buffer between a Begin and its End

    public File(Comm comm, String name, int mode) throws MPIException {
        this(comm, name, mode, null);
    }

    public File(Comm comm, String name, int mode, Info info) throws MPIException {
        super("File_", Handles.MPI_FILE_NULL,
              Call.on(comm).with(name).with(mode).with(info).runForLong("File_open"));
    }

    public void close() throws MPIException {
        end("File_close");
    }

    public static void delete(String name)throws MPIException {
        delete(name, null);
    }

    public static void delete(String name, Info info)throws MPIException {
        Call.begin().with(name).with(info).run("File_delete");
    }

    public void setSize(long size) throws MPIException {
        Call.on(this).with(size).run("File_set_size");
    }

    public void preallocate(long size) throws MPIException {
        Call.on(this).with(size).run("File_preallocate");
    }

    public long getSize() throws MPIException {
        return Call.on(this).runForLong("File_get_size");
    }

    public int getAMode() throws MPIException {
        return Call.on(this).runForInt("File_get_amode");
    }

    public void setAtomicity(boolean atomic) throws MPIException {
        Call.on(this).with(atomic).run("File_set_atomicity");
    }

    public boolean getAtomicity() throws MPIException {
        return Call.on(this).runForFlag("File_get_atomicity");
    }

    public void sync() throws MPIException {
        Call.on(this).run("File_sync");
    }

    // ---- Views and positions ----

    public void setView(long displacement, Datatype element, Datatype layout, String representation)
        throws MPIException {
        setView(displacement, element, layout, representation, null);
    }

    public void setView(long displacement, Datatype element, Datatype layout, String representation,
                        Info info) throws MPIException {
        Call.on(this)
            .with(displacement)
            .with(element)
            .with(layout)
            .with(representation)
            .with(info)
            .run("File_set_view");
        elementType = element;
    }

    public FileView getView() {
        return Attempt.unchecked(this::readView);
    }

    private FileView readView() throws MPIException {
        Call call = Call.on(this).result().result().result();
        String representation = call.runForText("File_get_view", MPI.MAX_DATAREP_STRING);
        long displacement = call.longResult(0), element = call.longResult(1),
             layout = call.longResult(2);
        return new FileView(displacement, elementType.derived(element), elementType.derived(layout),
                            representation);
    }

    public int getTypeExtent(Datatype type) throws MPIException {
        return type.inUnits(Call.on(this).with(type).runForLong("File_get_type_extent"));
    }

    public void seek(long offset, int whence) throws MPIException {
        Call.on(this).with(offset).with(whence).run("File_seek");
    }

    public void seekShared(long offset, int whence) throws MPIException {
        Call.on(this).with(offset).with(whence).run("File_seek_shared");
    }

    public long getPosition() throws MPIException {
        return Call.on(this).runForLong("File_get_position");
    }

    public long getPositionShared() throws MPIException {
        return Call.on(this).runForLong("File_get_position_shared");
    }

    public long getByteOffset(long offset) throws MPIException {
        return Call.on(this).with(offset).runForLong("File_get_byte_offset");
    }

    // ---- Reading and writing ----

    private Call here(Object buffer, int count, Datatype type, Use use) {
        return Call.on(this).data(buffer, count, type, use);
    }

    private Call at(long offset, Object buffer, int count, Datatype type, Use use) {
        return Call.on(this).with(offset).data(buffer, count, type, use);
    }

    private void beginSplit(Call call, String function) throws MPIException {
        split = call.runKeeping(function, new Request(Handles.MPI_REQUEST_NULL));
    }

    private Status endSplit(String function) throws MPIException {
        Status status = Call.on(this).with(0).runForStatus(function);
        split.finish();
        return status;
    }

    public Status read(Object buffer, int count, Datatype type) throws MPIException {
        return here(buffer, count, type, Use.RECEIVE).runForStatus("File_read");
    }

    public Request iRead(Buffer buffer, int count, Datatype type) throws MPIException {
        return here(buffer, count, type, Use.RECEIVE).start("File_iread");
    }

    public Status readAll(Object buffer, int count, Datatype type) throws MPIException {
        return here(buffer, count, type, Use.RECEIVE).runForStatus("File_read_all");
    }

    public Request iReadAll(Buffer buffer, int count, Datatype type) throws MPIException {
        return here(buffer, count, type, Use.RECEIVE).start("File_iread_all");
    }

    public void readAllBegin(Object buffer, int count, Datatype type) throws MPIException {
        beginSplit(here(buffer, count, type, Use.RECEIVE), "File_read_all_begin");
    }

    public Status readAllEnd(Object buffer) throws MPIException {
        return endSplit("File_read_all_end");
    }

    public Status readAt(long offset, Object buffer, int count, Datatype type) throws MPIException {
        return at(offset, buffer, count, type, Use.RECEIVE).runForStatus("File_read_at");
    }

    public Request iReadAt(long offset, Buffer buffer, int count, Datatype type)
        throws MPIException {
        return at(offset, buffer, count, type, Use.RECEIVE).start("File_iread_at");
    }

    public Status readAtAll(long offset, Object buffer, int count, Datatype type)
        throws MPIException {
        return at(offset, buffer, count, type, Use.RECEIVE).runForStatus("File_read_at_all");
    }

    public Request iReadAtAll(long offset, Buffer buffer, int count, Datatype type)
        throws MPIException {
        return at(offset, buffer, count, type, Use.RECEIVE).start("File_iread_at_all");
    }

    public void readAtAllBegin(long offset, Object buffer, int count, Datatype type)
        throws MPIException {
        beginSplit(at(offset, buffer, count, type, Use.RECEIVE), "File_read_at_all_begin");
    }

    public Status readAtAllEnd(Object buffer) throws MPIException {
        return endSplit("File_read_at_all_end");
    }

    public Status readShared(Object buffer, int count, Datatype type) throws MPIException {
        return here(buffer, count, type, Use.RECEIVE).runForStatus("File_read_shared");
    }

    public Request iReadShared(Buffer buffer, int count, Datatype type) throws MPIException {
        return here(buffer, count, type, Use.RECEIVE).start("File_iread_shared");
    }

    public Status readOrdered(Object buffer, int count, Datatype type) throws MPIException {
        return here(buffer, count, type, Use.RECEIVE).runForStatus("File_read_ordered");
    }

    public void readOrderedBegin(Object buffer, int count, Datatype type) throws MPIException {
        beginSplit(here(buffer, count, type, Use.RECEIVE), "File_read_ordered_begin");
    }

    public Status readOrderedEnd(Object buffer) throws MPIException {
        return endSplit("File_read_ordered_end");
    }

    public Status write(Object buffer, int count, Datatype type) throws MPIException {
        return here(buffer, count, type, Use.READ).runForStatus("File_write");
    }

    public Request iWrite(Buffer buffer, int count, Datatype type) throws MPIException {
        return here(buffer, count, type, Use.READ).start("File_iwrite");
    }

    public Status writeAll(Object buffer, int count, Datatype type) throws MPIException {
        return here(buffer, count, type, Use.READ).runForStatus("File_write_all");
    }

    public Request iWriteAll(Buffer buffer, int count, Datatype type) throws MPIException {
        return here(buffer, count, type, Use.READ).start("File_iwrite_all");
    }

    public void writeAllBegin(Object buffer, int count, Datatype type) throws MPIException {
        beginSplit(here(buffer, count, type, Use.READ), "File_write_all_begin");
    }

    public Status writeAllEnd(Object buffer) throws MPIException {
        return endSplit("File_write_all_end");
    }

    public Status writeAt(long offset, Object buffer, int count, Datatype type)
        throws MPIException {
        return at(offset, buffer, count, type, Use.READ).runForStatus("File_write_at");
    }

    public Request iWriteAt(long offset, Buffer buffer, int count, Datatype type)
        throws MPIException {
        return at(offset, buffer, count, type, Use.READ).start("File_iwrite_at");
    }

    public Status writeAtAll(long offset, Object buffer, int count, Datatype type)
        throws MPIException {
        return at(offset, buffer, count, type, Use.READ).runForStatus("File_write_at_all");
    }

    public Request iWriteAtAll(long offset, Buffer buffer, int count, Datatype type)
        throws MPIException {
        return at(offset, buffer, count, type, Use.READ).start("File_iwrite_at_all");
    }

    public void writeAtAllBegin(long offset, Object buffer, int count, Datatype type)
        throws MPIException {
        beginSplit(at(offset, buffer, count, type, Use.READ), "File_write_at_all_begin");
    }

    public Status writeAtAllEnd(Object buffer) throws MPIException {
        return endSplit("File_write_at_all_end");
    }

    public Status writeShared(Object buffer, int count, Datatype type) throws MPIException {
        return here(buffer, count, type, Use.READ).runForStatus("File_write_shared");
    }

    public Request iWriteShared(Buffer buffer, int count, Datatype type) throws MPIException {
        return here(buffer, count, type, Use.READ).start("File_iwrite_shared");
    }

    public Status writeOrdered(Object buffer, int count, Datatype type) throws MPIException {
        return here(buffer, count, type, Use.READ).runForStatus("File_write_ordered");
    }

    public void writeOrderedBegin(Object buffer, int count, Datatype type) throws MPIException {
        beginSplit(here(buffer, count, type, Use.READ), "File_write_ordered_begin");
    }

    public Status writeOrderedEnd(Object buffer) throws MPIException {
        return endSplit("File_write_ordered_end");
    }
}
