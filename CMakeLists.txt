cmake_minimum_required(VERSION 3.25)
file(STRINGS src/core/base/version.h version_line REGEX "kVersion")
string(REGEX MATCH "[0-9]+\\.[0-9.]+" version "${version_line}")
project(nnlap VERSION ${version} LANGUAGES C CXX)

option(NNLAP_BUILD_TESTS "Build the tests and benchmarks" OFF)
option(NNLAP_FUZZING "Instrument the parsers for libFuzzer, which needs Clang" OFF)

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
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# Most of the time to compile or lint a file goes on the standard headers, so files are taken in
# batches. Names private to one file must therefore differ within its folder.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile sources in batches")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)

# Designated initialisers leave fields to their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)

find_program(CCACHE ccache)
if(CCACHE)
  # The base folder lets other checkouts and wheel builds share the cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" "${CCACHE}")
endif()

include(cmake/Libraries.cmake)
include(cmake/Engines.cmake)
include(cmake/Module.cmake)

add_subdirectory(src)
set(programs "$<IF:$<BOOL:${SKBUILD}>,${SKBUILD_SCRIPTS_DIR},bin>")
install(TARGETS nnlap-runner DESTINATION "${programs}")

if(TARGET nnlap)
  install(TARGETS nnlap DESTINATION "${programs}")
endif()

if(NNLAP_BUILD_TESTS)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
