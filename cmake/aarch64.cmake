# A toolchain file for building on x86-64 Debian for 64-bit Arm; docs/installing.md shows its use.
# Libraries come from Debian's arm64 packages: installed, or unpacked under CMAKE_FIND_ROOT_PATH.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/aarch64-linux-gnu)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
if(CMAKE_FIND_ROOT_PATH)
    set(arm64 ${CMAKE_FIND_ROOT_PATH}/usr)
    set(CMAKE_C_FLAGS_INIT "-idirafter ${arm64}/include/aarch64-linux-gnu -L${arm64}/lib/aarch64-linux-gnu")
    list(APPEND CMAKE_CROSSCOMPILING_EMULATOR -E LD_LIBRARY_PATH=${arm64}/lib/aarch64-linux-gnu)
endif()
