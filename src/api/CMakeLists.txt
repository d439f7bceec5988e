# The MPI libraries: this layer and the entry points that the generator writes, once for each ABI.
find_program(MUSTER_PYTHON python3 REQUIRED)
set(generated ${PROJECT_BINARY_DIR}/generated)

file(GLOB chapters CONFIGURE_DEPENDS table/*.table)
file(GLOB_RECURSE generator_inputs CONFIGURE_DEPENDS
     ${PROJECT_SOURCE_DIR}/generator/*.py table/* abi/*.in abi/*.tsv)
list(TRANSFORM chapters REPLACE ".*/(.*)\\.table$" "${generated}/\\1.c" OUTPUT_VARIABLE entry_points)

set(abis standard mpich ompi)
set(header_folder_standard ${PROJECT_BINARY_DIR}/include)
set(header_folder_mpich ${PROJECT_BINARY_DIR}/abi/mpich)
set(header_folder_ompi ${PROJECT_BINARY_DIR}/abi/ompi)
foreach(abi ${abis})
    list(APPEND headers ${header_folder_${abi}}/mpi.h ${generated}/${abi}/abi_lists.h)
endforeach()

configure_file(abi/mpi-ext.h ${header_folder_standard}/mpi-ext.h COPYONLY)

# The generator rewrites only the files that change, so a stamp stands for its run.
add_custom_command(OUTPUT ${generated}/stamp BYPRODUCTS ${entry_points} ${headers}
                   COMMAND ${MUSTER_PYTHON} -B -m generator src/api ${PROJECT_BINARY_DIR}
                   COMMAND ${CMAKE_COMMAND} -E touch ${generated}/stamp
                   DEPENDS ${generator_inputs} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                   COMMENT "Generating mpi.h and the entry points" VERBATIM)
add_custom_target(mpi_generated DEPENDS ${generated}/stamp)

if(MUSTER_TESTS)
    add_test(NAME unit/generator COMMAND ${MUSTER_PYTHON} -B -m unittest discover -s generator -t .
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endif()

function(place_library target folder name version)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version}
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
endfunction()

# Nothing here may bind an exported symbol locally (-Bsymbolic, -fno-semantic-interposition): an
# executable holds its own copies of the foreign ABIs' variables. All else is hidden anyway.
function(add_mpi_library abi folder name version)
    file(GLOB sources CONFIGURE_DEPENDS *.c abi/${abi}/symbols.c)
    string(TOUPPER ABI_${abi} macro)
    add_library(mpi_${abi} SHARED ${sources} ${entry_points})
    add_dependencies(mpi_${abi} mpi_generated)
    target_compile_definitions(mpi_${abi} PRIVATE ${macro})
    target_include_directories(mpi_${abi} PUBLIC ${header_folder_${abi}} PRIVATE ${generated}/${abi})
    target_link_libraries(mpi_${abi} PRIVATE io tool)
    # Never unloaded: threads and exit handlers may still be inside it.
    target_link_options(mpi_${abi} PRIVATE LINKER:--no-undefined,--exclude-libs,ALL,-z,nodelete,-O1)
    set_target_properties(mpi_${abi} PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${MUSTER_LTO})
    place_library(mpi_${abi} ${folder} ${name} ${version})
endfunction()

add_mpi_library(standard lib mpi_abi 1)
add_mpi_library(mpich lib/muster/mpich mpi 12)
add_mpi_library(ompi lib/muster/ompi mpi 40)

add_forwarder(mpi_mpich lib/muster/mpich mpich 12)

# The MPI program that `muster doctor` runs on each host.
add_executable(doctor doctor/doctor_main.c)
target_link_libraries(doctor mpi_standard job)
set_target_properties(doctor PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/muster
                      INSTALL_RPATH "$ORIGIN/.." BUILD_WITH_INSTALL_RPATH ON
                      INTERPROCEDURAL_OPTIMIZATION ${MUSTER_LTO})
