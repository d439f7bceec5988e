# The Java binding, lib/mpi.jar and its C side, when there is a JDK.
find_package(Java 11 QUIET COMPONENTS Development)
if(Java_FOUND)
    file(REAL_PATH ${Java_JAVAC_EXECUTABLE} javac)
    get_filename_component(jdk ${javac}/../.. ABSOLUTE)
    find_path(JNI_HEADERS jni.h HINTS ${jdk}/include NO_CMAKE_FIND_ROOT_PATH)
endif()
if(NOT JNI_HEADERS OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
    message(STATUS "No JDK of version 11 or later: the Java binding is left out")
    return()
endif()

set(constants ${PROJECT_SOURCE_DIR}/src/api/abi/constants.tsv)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${constants})
file(STRINGS ${constants} rows REGEX "^MPI_")
foreach(row ${rows})
    if(row MATCHES "^MPI_([A-Z_]+)\t(int|MPI_Offset)\t([^\t]+)")
        string(APPEND java_integers "    public static final int ${CMAKE_MATCH_1} = ${CMAKE_MATCH_3};\n")
    elseif(row MATCHES "^(MPI_[A-Z0-9_]+)\t[^\t]+\t(0x[0-9a-fA-F]+)")
        string(APPEND java_handles "    static final long ${CMAKE_MATCH_1} = ${CMAKE_MATCH_2};\n")
    endif()
endforeach()
configure_file(Constants.java.in Constants.java @ONLY)

# Joining strings inline spares each rank the start-up of method handles.
file(GLOB sources CONFIGURE_DEPENDS mpi/*.java)
set(jar ${PROJECT_BINARY_DIR}/lib/mpi.jar)
add_custom_command(OUTPUT ${jar} DEPENDS ${sources} ${CMAKE_CURRENT_BINARY_DIR}/Constants.java
                   COMMAND ${CMAKE_COMMAND} -E rm -rf classes
                   COMMAND ${Java_JAVAC_EXECUTABLE} --release 11 -g -XDstringConcat=inline
                           -Xlint:all,-auxiliaryclass,-options $<$<BOOL:${MUSTER_WERROR}>:-Werror>
                           -d classes Constants.java ${sources}
                   COMMAND ${Java_JAR_EXECUTABLE} cf0 ${jar} -C classes mpi
                   COMMENT "Building mpi.jar" COMMAND_EXPAND_LISTS VERBATIM)

add_library(java_native MODULE native.c)
target_include_directories(java_native SYSTEM PRIVATE ${JNI_HEADERS} ${JNI_HEADERS}/linux)
target_include_directories(java_native PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(java_native PRIVATE mpi_standard ${CMAKE_DL_LIBS})
target_link_options(java_native PRIVATE LINKER:--disable-new-dtags)
set_target_properties(java_native PROPERTIES PREFIX "" OUTPUT_NAME java
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/muster
                      INSTALL_RPATH "$ORIGIN/.." BUILD_WITH_INSTALL_RPATH ON)

configure_file(mpijavac ${PROJECT_BINARY_DIR}/bin/mpijavac COPYONLY)
add_custom_target(java ALL DEPENDS ${jar} java_native)
