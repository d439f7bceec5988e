# Stand-ins for the C++ libraries of Open MPI 4 and MPICH, built when there is a C++ compiler.
include(CheckLanguage)
if(NOT CMAKE_CROSSCOMPILING) # else the toolchain names it, or this machine's would be found
    if(NOT CMAKE_CXX_COMPILER) # one may have been installed since the last look
        unset(CMAKE_CXX_COMPILER CACHE)
    endif()
    check_language(CXX)
endif()
if(NOT CMAKE_CXX_COMPILER)
    message(STATUS "No C++ compiler was found, so the C++ stand-ins are left out")
    return()
endif()
enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
get_directory_property(options COMPILE_OPTIONS)
list(FILTER options EXCLUDE REGEX prototypes)
# The library hands the program's functions back with their types erased.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options};-Wno-cast-function-type")

set(generated ${PROJECT_BINARY_DIR}/generated)
add_binding_generator(cxx INPUTS classes.txt
                      OUTPUTS ${generated}/mpich/cxx.cpp ${generated}/mpich/cxx_classes.h
                              ${generated}/ompi/cxx.cpp ${generated}/ompi/cxx_classes.h)

function(add_cxx_library abi name version)
    add_binding_library(cxx_${abi} ${abi} lib/muster/${abi} ${name} ${version}
                        callbacks.cpp ${abi}.cpp ${generated}/${abi}/cxx.cpp)
    add_dependencies(cxx_${abi} cxx_generated)
endfunction()

add_cxx_library(ompi mpi_cxx 40)
add_cxx_library(mpich mpicxx 12)
add_forwarder(cxx_mpich lib/muster/mpich mpichcxx 12)
