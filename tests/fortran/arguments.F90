! Passes each kind of argument, on 2 ranks, through any binding of any MPI.
#include "style.inc"

module callbacks
  use, intrinsic :: iso_c_binding
  use checks
  USE_MPI
  implicit none
  integer :: last_code = 0, deleted = 0
  HANDLE(MPI_Comm) :: last_comm
contains
#ifdef STYLE_F08
  subroutine join_digits(in_address, inout_address, length, datatype)
    type(c_ptr), value :: in_address, inout_address
    integer :: length
    type(MPI_Datatype) :: datatype
    integer, pointer :: in(:), inout(:)
    call c_f_pointer(in_address, in, [length])
    call c_f_pointer(inout_address, inout, [length])
#else
  subroutine join_digits(in, inout, length, datatype)
    integer :: length, datatype, in(length), inout(length)
#endif
    CHECK(datatype == MPI_INTEGER)
    inout = 10 * in + inout
  end subroutine

  subroutine note_error(comm, code)
    HANDLE(MPI_Comm) :: comm
    integer :: code
    last_comm = comm
    last_code = code
  end subroutine

  subroutine add_state(comm, keyval, state, old, new, keep, code)
    HANDLE(MPI_Comm) :: comm
    integer :: keyval, code
    integer(MPI_ADDRESS_KIND) :: state, old, new
    logical :: keep
    CHECK(comm == MPI_COMM_WORLD .and. keyval /= MPI_KEYVAL_INVALID)
    new = old + state
    keep = .true.
    code = MPI_SUCCESS
  end subroutine

  subroutine count_deletion(comm, keyval, value, state, code)
    HANDLE(MPI_Comm) :: comm
    integer :: keyval, code
    integer(MPI_ADDRESS_KIND) :: value, state
    CHECK(comm /= MPI_COMM_NULL .and. keyval /= MPI_KEYVAL_INVALID .and. value > state)
    deleted = deleted + 1
    code = MPI_SUCCESS
  end subroutine

  subroutine query(state, status, code)
    integer(MPI_ADDRESS_KIND) :: state
    STATUS(status)
    integer :: code
    call MPI_Status_set_elements(status, MPI_INTEGER, int(state), code)
  end subroutine

  subroutine release(state, code)
    integer(MPI_ADDRESS_KIND) :: state
    integer :: code
    state = -1
    code = MPI_SUCCESS
  end subroutine

  subroutine cancel(state, complete, code)
    integer(MPI_ADDRESS_KIND) :: state
    logical :: complete
    integer :: code
    if (.not. complete) state = state + 1
    code = MPI_SUCCESS
  end subroutine
end module

program arguments
  use callbacks
  implicit none
  integer :: code, rank, other, level

  call MPI_Init_thread(MPI_THREAD_FUNNELED, level, code)
  CHECK(code == MPI_SUCCESS .and. level >= MPI_THREAD_FUNNELED)
  call PMPI_Comm_rank(MPI_COMM_WORLD, rank, code)
  other = 1 - rank
  call statuses_and_indices()
  call sentinels()
  call arrays_of_handles()
  call strings()
  call logicals_and_weights()
  call operations_and_handlers()
  call attributes()
  call generalised_requests()
  call windows()
  call files()
  CHECK(MPI_Wtime() >= 0 .and. MPI_Wtick() > 0)
  call MPI_Finalize(code)
  print '(a)', 'passed'

contains
  subroutine statuses_and_indices()
    HANDLE(MPI_Request) :: requests(3)
    STATUS(status)
    STATUSES(statuses, 3)
    integer, volatile :: got(2)
    integer :: which, count, indices(3)
    requests = MPI_REQUEST_NULL
    call MPI_Irecv(got, 2, MPI_INTEGER, MPI_ANY_SOURCE, 5, MPI_COMM_WORLD, requests(3), code)
    call MPI_Send([rank, 7], 2, MPI_INTEGER, other, 5, MPI_COMM_WORLD, code)
    call MPI_Waitany(3, requests, which, status, code)
    call MPI_Get_count(status, MPI_INTEGER, count, code)
    CHECK(which == 3 .and. count == 2 .and. requests(3) == MPI_REQUEST_NULL)
    CHECK(FIELD(status, MPI_SOURCE) == other .and. all(got == [other, 7]))
    call MPI_Waitany(3, requests, which, MPI_STATUS_IGNORE, code)
    CHECK(which == MPI_UNDEFINED)

    call MPI_Irecv(got, 2, MPI_INTEGER, other, MPI_ANY_TAG, MPI_COMM_WORLD, requests(2), code)
    call MPI_Send([rank, 8], 2, MPI_INTEGER, other, 6, MPI_COMM_WORLD, code)
    call MPI_Waitsome(3, requests, count, indices, statuses, code)
    CHECK(count == 1 .and. indices(1) == 2 .and. FIELD_AT(statuses, 1, MPI_TAG) == 6)
    call MPI_Waitall(3, requests, MPI_STATUSES_IGNORE, code)
    CHECK(code == MPI_SUCCESS)
  end subroutine

  subroutine sentinels()
    HANDLE(MPI_Datatype) :: absolute
    integer(MPI_ADDRESS_KIND) :: address(1)
    double precision, volatile :: values(2)
    values = rank + 1
    call MPI_Allreduce(MPI_IN_PLACE, values, 2, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, code)
    CHECK(all(nint(values) == 3))
    values = rank
    call MPI_Get_address(values(2), address(1), code)
    call MPI_Type_create_struct(1, [1], address, [MPI_DOUBLE_PRECISION], absolute, code)
    call MPI_Type_commit(absolute, code)
    call MPI_Bcast(MPI_BOTTOM, 1, absolute, 1, MPI_COMM_WORLD, code)
    call MPI_Type_free(absolute, code)
    CHECK(all(nint(values) == [rank, 1]) .and. absolute == MPI_DATATYPE_NULL)
  end subroutine

  subroutine arrays_of_handles()
    HANDLE(MPI_Datatype) :: types(2), pair
    integer(MPI_ADDRESS_KIND) :: addresses(2)
    integer :: got(2), integers(3)
    types = MPI_INTEGER
    call MPI_Alltoallw([rank, 10 + rank], [1, 1], [0, 4], types, got, [1, 1], [0, 4], types, &
                       MPI_COMM_WORLD, code)
    CHECK(all(got == 10 * rank + [0, 1]))
    addresses = [0, 8]
    call MPI_Type_create_struct(2, [1, 1], addresses, [MPI_REAL, MPI_LOGICAL], pair, code)
    call MPI_Type_get_contents(pair, 3, 2, 2, integers, addresses, types, code)
    CHECK(types(1) == MPI_REAL .and. types(2) == MPI_LOGICAL)
    call MPI_Type_free(pair, code)
#ifndef STYLE_MPIFH
    call MPI_Sizeof(got, integers(1), code)
    call MPI_Sizeof((1.0, 1.0), integers(2), code)
    CHECK(all(integers(1:2) == [4, 8]))
#endif
  end subroutine

  subroutine strings()
    HANDLE(MPI_Info) :: info
    character(MPI_MAX_OBJECT_NAME) :: name
    character(6) :: value
    integer :: length
    logical :: found
    call MPI_Comm_set_name(MPI_COMM_SELF, ' my name  ', code)
    name = repeat('x', len(name))
    call MPI_Comm_get_name(MPI_COMM_SELF, name, length, code)
    CHECK(name == ' my name' .and. length == 8)
    call MPI_Info_create(info, code)
    call MPI_Info_set(info, ' key ', '  a value ', code)
    call MPI_Info_get(info, 'key', len(value), value, found, code)
    CHECK(found .and. value == 'a valu')
    call MPI_Info_get(info, 'none', len(value), value, found, code)
    CHECK(.not. found)
    call MPI_Info_free(info, code)
  end subroutine

  subroutine logicals_and_weights()
    HANDLE(MPI_Comm) :: grid, graph
    HANDLE(MPI_Datatype) :: types(1)
    integer(MPI_ADDRESS_KIND) :: offsets(1)
    integer :: extents(2), place(2), sources, destinations
    logical :: periodic(2), weighted
    call MPI_Cart_create(MPI_COMM_WORLD, 2, [2, 1], [.false., .true.], .false., grid, code)
    call MPI_Cart_get(grid, 2, extents, periodic, place, code)
    CHECK(all(periodic .eqv. [.false., .true.]) .and. place(1) == rank)
    call MPI_Dist_graph_create_adjacent(grid, 1, [other], MPI_UNWEIGHTED, 1, [other], &
                                        MPI_UNWEIGHTED, MPI_INFO_NULL, .false., graph, code)
    call MPI_Dist_graph_neighbors_count(graph, sources, destinations, weighted, code)
    CHECK(sources == 1 .and. .not. weighted)
    types = MPI_INTEGER
    offsets = 0
    call MPI_Neighbor_alltoallw([rank], [1], offsets, types, place, [1], offsets, types, graph, code)
    CHECK(place(1) == other)
    call MPI_Comm_free(graph, code)
    call MPI_Comm_free(grid, code)
  end subroutine

  subroutine operations_and_handlers()
    HANDLE(MPI_Op) :: op
    HANDLE(MPI_Errhandler) :: handler
    HANDLE(MPI_Comm) :: comm
    integer :: joined(2), class
    call MPI_Op_create(join_digits, .false., op, code)
    call MPI_Allreduce([1, 3] + rank, joined, 2, MPI_INTEGER, op, MPI_COMM_WORLD, code)
    call MPI_Op_free(op, code)
    CHECK(all(joined == [12, 34]) .and. op == MPI_OP_NULL)
    call MPI_Comm_dup(MPI_COMM_SELF, comm, code)
    call MPI_Comm_create_errhandler(note_error, handler, code)
    call MPI_Comm_set_errhandler(comm, handler, code)
    call MPI_Send(joined, 1, MPI_INTEGER, 9, 0, comm, code)
    CHECK(last_comm == comm .and. last_code == code)
    call MPI_Error_class(last_code, class, code)
    CHECK(class == MPI_ERR_RANK)
    call MPI_Errhandler_free(handler, code)
    call MPI_Comm_free(comm, code)
  end subroutine

  subroutine attributes()
    integer(MPI_ADDRESS_KIND), parameter :: big = 2_MPI_ADDRESS_KIND**40, state = 5
    integer(MPI_ADDRESS_KIND) :: value
    HANDLE(MPI_Comm) :: copy
    integer :: own, plain
    logical :: found
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, found, code)
    CHECK(found .and. value >= 32767 .and. value <= huge(0))
    call MPI_Comm_create_keyval(add_state, count_deletion, own, state, code)
    call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, plain, state, code)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, own, big, code)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, plain, -big, code)
    call MPI_Comm_dup(MPI_COMM_WORLD, copy, code)
    call MPI_Comm_get_attr(copy, own, value, found, code)
    CHECK(found .and. value == big + state)
    call MPI_Comm_get_attr(copy, plain, value, found, code)
    CHECK(found .and. value == -big)
    call MPI_Comm_free(copy, code)
    call MPI_Comm_delete_attr(MPI_COMM_WORLD, own, code)
    CHECK(deleted == 2)
  end subroutine

  subroutine generalised_requests()
    integer(MPI_ADDRESS_KIND), volatile :: state
    HANDLE(MPI_Request) :: request
    STATUS(status)
    integer :: count
    state = 3
    call MPI_Grequest_start(query, release, cancel, state, request, code)
    call MPI_Cancel(request, code)
    call MPI_Grequest_complete(request, code)
    call MPI_Wait(request, status, code)
    call MPI_Get_count(status, MPI_INTEGER, count, code)
    CHECK(count == 4 .and. state == -1)
  end subroutine

  subroutine windows()
    integer(MPI_ADDRESS_KIND), parameter :: bytes = 8, second = 1
    integer(MPI_ADDRESS_KIND) :: value
    integer, volatile :: memory(2)
    HANDLE(MPI_Win) :: window
    logical :: found
    memory = -1
    call MPI_Win_create(memory, bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, window, code)
    call MPI_Win_get_attr(window, MPI_WIN_SIZE, value, found, code)
    call MPI_Win_fence(0, window, code)
    call MPI_Put(rank, 1, MPI_INTEGER, other, second, 1, MPI_INTEGER, window, code)
    call MPI_Win_fence(0, window, code)
    call MPI_Win_free(window, code)
    CHECK(found .and. value == bytes .and. all(memory == [-1, other]))
  end subroutine

  subroutine files()
    integer(MPI_OFFSET_KIND) :: offset
    HANDLE(MPI_File) :: file
    character(4) :: text
    call MPI_File_open(MPI_COMM_WORLD, 'data  ', MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, &
                       file, code)
    offset = 2 * rank
    text = merge('ab', 'cd', rank == 0)
    call MPI_File_write_at_all(file, offset, text, 2, MPI_CHARACTER, MPI_STATUS_IGNORE, code)
    call MPI_File_close(file, code)
    CHECK(file == MPI_FILE_NULL)
    call MPI_Barrier(MPI_COMM_WORLD, code)
    open (10, file='data', access='stream', action='read')
    read (10) text
    CHECK(text == 'abcd')
  end subroutine
end program
