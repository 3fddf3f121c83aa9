cmake_minimum_required(VERSION 3.25)
file(STRINGS src/core/base/version.h version_line REGEX "kVersion")
string(REGEX MATCH "[0-9]+\\.[0-9.]+" version "${version_line}")
project(nnlap VERSION ${version} LANGUAGES NONE)  # Libraries.cmake looks for the compiler.

option(NNLAP_BUILD_TESTS "Build the tests and benchmarks" OFF)
option(NNLAP_OPTIMISE_HOST "Optimise nnlap too, and not only the runner, which does the timing" ON)
option(NNLAP_FUZZING "Instrument the parsers for libFuzzer, which needs Clang" OFF)
option(NNLAP_BUILD_KIT_BASE "Build the linux-arm64 kit base too" OFF)
option(NNLAP_FETCH_HEADERS "Download the wheels that are taken without their dependencies" OFF)
option(NNLAP_CARRY_SYSTEM "Install the loader and the C library too, as a kit base for Linux" OFF)
set(NNLAP_KIT_BASES "${PROJECT_BINARY_DIR}/lib/nnlap/kit-bases" CACHE PATH "The kit bases to install")
set(NNLAP_UNPACKED "" CACHE PATH "Debian's static libraries, with which a cross build makes nnlap too")

if(NNLAP_UNPACKED OR NOT CMAKE_CROSSCOMPILING)
  set(NNLAP_BUILD_HOST ON)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
# The same objects go into the programs and into libnnlap, which exports only its C API.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

include(cmake/Libraries.cmake)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# Most of the time to compile or lint a file goes on the standard headers, so files are taken in
# batches. Names private to one file must therefore differ within its folder.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile sources in batches")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)

# Designated initialisers leave fields to their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
# Otherwise an unused part of the C++ library, its random device, asks for glibc 2.36.
add_link_options(LINKER:--gc-sections)
if(CMAKE_CROSSCOMPILING)
  # 64 KiB is the largest page of any arm64 kernel.
  add_link_options(LINKER:-z,max-page-size=65536 $<$<CONFIG:Release>:-s>)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  # The base folder lets other checkouts and wheel builds share the cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" "${CCACHE}")
endif()

include(cmake/Engines.cmake)
include(cmake/KitBases.cmake)
include(cmake/Licences.cmake)
include(cmake/Module.cmake)
include(cmake/Plugins.cmake)

add_subdirectory(src)

if(SKBUILD)
  set(programs "${SKBUILD_SCRIPTS_DIR}")
  set(shared "${SKBUILD_DATA_DIR}/share/nnlap")
  set(kit_bases "${shared}/kit-bases")  # `pip install --target` drops what a wheel puts in lib.
else()
  set(programs bin)
  set(shared share/nnlap)
  set(kit_bases lib/nnlap/kit-bases)
endif()
install(TARGETS nnlap-runner DESTINATION "${programs}")
if(NNLAP_BUILD_HOST)
  install(TARGETS nnlap DESTINATION "${programs}")
endif()
if(NNLAP_CARRY_SYSTEM)
  nnlap_install_system_libraries()
endif()
if(NOT CMAKE_CROSSCOMPILING)
  nnlap_install_kit_bases("${kit_bases}")
endif()
nnlap_install_licences("${shared}")

if(NNLAP_BUILD_TESTS)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
