# The Fortran bindings and their stand-ins, built when there is a Fortran compiler. Nothing here is
# linked with that compiler's run-time library.
set(compiler gfortran)
if(CMAKE_CROSSCOMPILING)
    set(compiler ${CMAKE_LIBRARY_ARCHITECTURE}-gfortran)
endif()
find_program(MUSTER_FORTRAN ${compiler} DOC "The compiler of the Fortran modules")
if(NOT MUSTER_FORTRAN)
    message(STATUS "No Fortran compiler was found, so the Fortran bindings are left out")
    return()
endif()

set(generated ${PROJECT_BINARY_DIR}/generated)
set(installed ${PROJECT_BINARY_DIR}/lib/muster/fortran)
set(module_source_standard ${installed}/modules.F90)
set(module_source_mpich ${generated}/mpich/modules.f90)
set(module_source_ompi ${generated}/ompi/modules.f90)
set(module_folder_standard ${PROJECT_BINARY_DIR}/include)
set(module_folder_mpich ${generated}/mpich)
set(module_folder_ompi ${generated}/ompi)

# mpifort compares this with what the user's compiler says.
execute_process(COMMAND ${MUSTER_FORTRAN} --version OUTPUT_VARIABLE version)
file(WRITE ${installed}/compiler "${version}")

add_binding_generator(fortran INPUTS modules.F90.in special.h
                      OUTPUTS ${generated}/standard/fortran.c ${module_source_standard}
                              ${generated}/mpich/fortran.c ${module_source_mpich}
                              ${generated}/ompi/fortran.c ${module_source_ompi})

function(add_fortran_library abi folder name version)
    set(modules ${CMAKE_CURRENT_BINARY_DIR}/modules_${abi}.o)
    add_custom_command(OUTPUT ${modules} DEPENDS ${module_source_${abi}}
                       COMMAND ${MUSTER_FORTRAN} -fPIC -c ${module_source_${abi}} -o ${modules}
                       WORKING_DIRECTORY ${module_folder_${abi}}
                       COMMENT "Compiling the Fortran modules of the ${abi} ABI" VERBATIM)
    file(GLOB sources CONFIGURE_DEPENDS *.c)
    add_binding_library(fortran_${abi} ${abi} ${folder} ${name} ${version}
                        ${sources} ${generated}/${abi}/fortran.c ${modules})
    add_dependencies(fortran_${abi} fortran_generated)
    # Debugging information would double the time that the entry points take to compile.
    set_source_files_properties(${generated}/${abi}/fortran.c PROPERTIES COMPILE_OPTIONS -g1)
endfunction()

add_fortran_library(standard lib mpi_fortran 1)
add_fortran_library(mpich lib/muster/mpich mpifort 12)
add_fortran_library(ompi lib/muster/ompi mpi_mpifh 40)
add_forwarder(fortran_mpich lib/muster/mpich mpichfort 12)
foreach(name mpi_usempi mpi_usempi_ignore_tkr mpi_usempif08)
    add_forwarder(fortran_ompi lib/muster/ompi ${name} 40)
endforeach()

foreach(name mpifort mpif90 mpif77)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
    file(CREATE_LINK mpicc ${PROJECT_BINARY_DIR}/bin/${name} SYMBOLIC)
endforeach()
