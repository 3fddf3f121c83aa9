# As near to an NDK as Debian's packages come: clang, lld and a static libc++ for arm64. The C
# library is glibc, since Bionic is not to be had.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER clang-19)
set(CMAKE_CXX_COMPILER clang++-19)
set(CMAKE_C_COMPILER_TARGET aarch64-linux-gnu)
set(CMAKE_CXX_COMPILER_TARGET aarch64-linux-gnu)

# `make test` unpacks this.
cmake_path(SET llvm NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../../.venv/arm64/libc++/usr/lib/llvm-19")

# CMake reads a toolchain more than once.
include_guard(DIRECTORY)
# Unoptimised code compiles sooner, and keeps every call that the source makes.
add_compile_options(-O0 "$<$<COMPILE_LANGUAGE:CXX>:-stdlib++-isystem${llvm}/include/c++/v1>")
add_link_options(-fuse-ld=lld-19 "-L${llvm}/lib" "$<$<LINK_LANGUAGE:CXX>:-stdlib=libc++;-static-libstdc++>")
