# The compiler wrappers, and the loader's module that substitutes Muster for another MPI.
set(launch_folder ${PROJECT_SOURCE_DIR}/src/launch)

add_executable(mpicc ${launch_folder}/wrapper_main.c ${launch_folder}/wrapper_fortran.c
                     ${launch_folder}/install.c)
target_link_libraries(mpicc job)
set_target_properties(mpicc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
                                       INTERPROCEDURAL_OPTIMIZATION ${MUSTER_LTO})
foreach(name mpicxx mpic++ mpiCC)
    add_custom_command(TARGET mpicc POST_BUILD
                       COMMAND ${CMAKE_COMMAND} -E create_symlink mpicc
                               ${PROJECT_BINARY_DIR}/bin/${name})
endforeach()

add_library(substitute MODULE ${launch_folder}/substitute_audit_main.c
                              ${launch_folder}/substitute_rules.c
                              ${launch_folder}/substitute_symbols.c)
target_include_directories(substitute PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(substitute PRIVATE -ffreestanding -fno-stack-protector -fno-sanitize=all)
target_link_options(substitute PRIVATE -nostartfiles -fno-sanitize=all -Wl,-z,noseparate-code)
set_target_properties(substitute PROPERTIES
                      PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/muster)
add_dependencies(mpiexec substitute)
