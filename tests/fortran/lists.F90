! Spawns copies of itself, which print their arguments. Also uses a session and a representation.
#define STYLE_F08
#include "style.inc"

program lists
  use checks
  use mpi_f08
  implicit none
  type(MPI_Comm) :: parent, children
  character(12) :: commands(2) = './program', arguments(2, 3) = ''
  integer :: rank, codes(2)

  call MPI_Init()
  call MPI_Comm_get_parent(parent)
  if (parent /= MPI_COMM_NULL) then
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call get_command_argument(1, commands(1))
    call get_command_argument(2, commands(2))
    print '(a, i0, 5a)', 'child ', rank, ': [', trim(commands(1)), '][', trim(commands(2)), ']'
    call MPI_Comm_disconnect(parent)
  else
    arguments(1, 1:2) = [' a b', 'c   ']
    arguments(2, 1) = 'd'
    call MPI_Comm_spawn_multiple(2, commands, arguments, [1, 1], [MPI_INFO_NULL, MPI_INFO_NULL], &
                                 0, MPI_COMM_SELF, children, codes)
    CHECK(all(codes == MPI_SUCCESS))
    call MPI_Comm_disconnect(children)
    call MPI_Comm_spawn(commands(1), MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, children, &
                        MPI_ERRCODES_IGNORE)
    call MPI_Comm_disconnect(children)
    call name_a_process_set()
    call write_unconverted()
  end if
  call MPI_Finalize()

contains
  subroutine name_a_process_set()
    type(MPI_Session) :: session
    character(20) :: name
    integer :: length
    call MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, session)
    name = 'untouched'
    length = 0
    call MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, length, name)
    CHECK(name == 'untouched')
    call MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, length, name)
    CHECK(name == 'mpi://WORLD' .and. length == 11)
    call MPI_Session_finalize(session)
  end subroutine

  subroutine measure(datatype, extent, state, code)
    type(MPI_Datatype) :: datatype
    integer(MPI_ADDRESS_KIND) :: extent, state
    integer :: code
    extent = merge(state, 1_MPI_ADDRESS_KIND, datatype == MPI_INTEGER)
    code = MPI_SUCCESS
  end subroutine

  subroutine write_unconverted()
    type(MPI_File) :: file
    integer :: value
    call MPI_Register_datarep('same', MPI_CONVERSION_FN_NULL, MPI_CONVERSION_FN_NULL, measure, &
                              4_MPI_ADDRESS_KIND)
    call MPI_File_open(MPI_COMM_SELF, 'data', MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file)
    call MPI_File_set_view(file, 0_MPI_OFFSET_KIND, MPI_INTEGER, MPI_INTEGER, 'same', MPI_INFO_NULL)
    call MPI_File_write(file, 77, 1, MPI_INTEGER, MPI_STATUS_IGNORE)
    call MPI_File_close(file)
    open (10, file='data', access='stream', action='read')
    read (10) value
    CHECK(value == 77)
  end subroutine
end program
