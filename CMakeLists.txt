cmake_minimum_required(VERSION 3.20)
project(Muster VERSION 0.1.0 LANGUAGES C)

option(MUSTER_LTO "Optimise across files at link time" ON)
option(MUSTER_WERROR "Treat compiler warnings as errors" OFF)
option(MUSTER_TESTS "Build the tests" OFF)
option(MUSTER_INJECT "For tests only: compile in the faults of src/base/inject.h" OFF)
set(MUSTER_SANITIZE "" CACHE STRING "Instrument all code: thread, or address,undefined")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE MUSTER_VERSION="${PROJECT_VERSION}")
add_compile_definitions($<$<BOOL:${MUSTER_INJECT}>:MUSTER_INJECT>)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    -fno-plt -ffunction-sections -fdata-sections
                    $<$<BOOL:${MUSTER_WERROR}>:-Werror>)
add_link_options(-Wl,--gc-sections -Wl,--as-needed)
if(MUSTER_SANITIZE)
    set(sanitizer_flags -fsanitize=${MUSTER_SANITIZE} -fno-sanitize-recover=all -O1)
    # ThreadSanitizer ignores fences, but ours order memory between processes, which it never sees.
    add_compile_options(${sanitizer_flags} $<$<C_COMPILER_ID:GNU>:-Wno-tsan>)
    add_link_options(${sanitizer_flags})
    if(MUSTER_SANITIZE MATCHES fuzzer) # unoptimised, since the build takes longer than CI's run
        add_compile_options(-O0 -g1 -UNDEBUG -fno-sanitize=pointer-overflow # clang counts NULL + 0
                            -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
    endif()
    # A program at a random address can land where AddressSanitizer keeps its heap.
    add_link_options($<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-no-pie>)
    list(APPEND sanitizer_flags -no-pie)
endif()

include(cmake/layers.cmake)
if(MUSTER_TESTS)
    enable_testing()
    add_custom_target(address_tests) # what the tests with the label "address" need
endif()
include(cmake/bindings.cmake)
add_subdirectory(src)
add_subdirectory(bindings/cxx)
add_subdirectory(bindings/fortran)
include(cmake/wrappers.cmake)
add_subdirectory(bindings/java)
add_subdirectory(packaging)
if(MUSTER_SANITIZE MATCHES fuzzer)
    add_subdirectory(tests/fuzz)
elseif(MUSTER_TESTS)
    add_subdirectory(tests)
endif()

# The build tree is laid out as an installation, and nothing in it knows where it is.
install(DIRECTORY ${PROJECT_BINARY_DIR}/bin ${PROJECT_BINARY_DIR}/include ${PROJECT_BINARY_DIR}/lib
                  ${PROJECT_BINARY_DIR}/share
        DESTINATION . USE_SOURCE_PERMISSIONS)
