# Libraries on top of an ABI's C library.

# An RPATH, unlike a RUNPATH, wins over another MPI's library in LD_LIBRARY_PATH.
function(find_neighbors_first target)
    set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON)
    target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endfunction()

# add_binding_generator(NAME INPUTS FILE... OUTPUTS FILE...): the target NAME_generated runs
# generator.NAME. That rewrites only the files that change, so a stamp stands for its run.
function(add_binding_generator name)
    cmake_parse_arguments(PARSE_ARGV 1 "" "" "" "INPUTS;OUTPUTS")
    file(GLOB_RECURSE table CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/generator/*.py
         ${PROJECT_SOURCE_DIR}/src/api/table/* ${PROJECT_SOURCE_DIR}/src/api/abi/*.tsv)
    set(stamp ${PROJECT_BINARY_DIR}/generated/${name}_stamp)
    add_custom_command(OUTPUT ${stamp} BYPRODUCTS ${_OUTPUTS} DEPENDS ${table} ${_INPUTS}
                       COMMAND ${MUSTER_PYTHON} -B -m generator.${name} . ${PROJECT_BINARY_DIR}
                       COMMAND ${CMAKE_COMMAND} -E touch ${stamp}
                       WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                       COMMENT "Generating the bindings for ${name}" VERBATIM)
    add_custom_target(${name}_generated DEPENDS ${stamp})
endfunction()

# add_binding_library(TARGET ABI FOLDER NAME VERSION SOURCE...)
function(add_binding_library target abi folder name version)
    string(TOUPPER ABI_${abi} macro)
    add_library(${target} SHARED ${ARGN})
    target_compile_definitions(${target} PRIVATE ${macro})
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/bindings
                                                 ${PROJECT_BINARY_DIR}/generated/${abi})
    target_link_libraries(${target} PRIVATE mpi_${abi} base)
    # The C library keeps pointers to their adapters, so they are never unloaded.
    target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL,-z,nodelete,-O1
                                          $<$<BOOL:${MUSTER_LTO}>:-flto>)
    find_neighbors_first(${target})
    place_library(${target} ${folder} ${name} ${version})
endfunction()

# add_forwarder(LIBRARY FOLDER NAME VERSION): an empty library that loads another.
function(add_forwarder library folder name version)
    add_library(${name}_forwarder SHARED ${PROJECT_SOURCE_DIR}/src/api/abi/forwarder.c)
    target_link_options(${name}_forwarder PRIVATE LINKER:--no-as-needed)
    target_link_libraries(${name}_forwarder PRIVATE ${library})
    find_neighbors_first(${name}_forwarder)
    place_library(${name}_forwarder ${folder} ${name} ${version})
endfunction()
