# Debian's packages for all of these are listed in tools/debian-packages.txt.

# A device needs only header-only libraries. A cross compiler is shown those of this machine's
# headers, and none of the others.
if(CMAKE_CROSSCOMPILING)
  set(headers "${PROJECT_BINARY_DIR}/headers")
  file(MAKE_DIRECTORY "${headers}")
  foreach(name boost eigen3 fast_float fmt nlohmann flatbuffers protozero utf8cpp xxhash.h)
    find_file(HOST_${name} ${name} PATHS /usr/local/include /usr/include NO_CMAKE_FIND_ROOT_PATH REQUIRED)
    file(CREATE_LINK "${HOST_${name}}" "${headers}/${name}" SYMBOLIC)
  endforeach()
  include_directories(SYSTEM "${headers}")
  add_library(nlohmann_json::nlohmann_json INTERFACE IMPORTED)
  add_library(fmt::fmt-header-only INTERFACE IMPORTED)
  target_compile_definitions(fmt::fmt-header-only INTERFACE FMT_HEADER_ONLY)
  return()
endif()

find_package(PkgConfig REQUIRED)

# Header-only, so that the runner needs nothing on a device but the C library.
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
foreach(header boost/math/distributions/students_t.hpp eigen3/Eigen/Core fast_float/fast_float.h
    flatbuffers/flatbuffers.h protozero/pbf_reader.hpp utf8cpp/utf8.h xxhash.h stb/stb_image.h)
  string(MAKE_C_IDENTIFIER "${header}" name)
  find_path(FOLDER_OF_${name} "${header}" REQUIRED)
  include_directories(SYSTEM "${FOLDER_OF_${name}}")
endforeach()

# For the host side only.

find_path(FOLDER_OF_TOML toml++/toml.h REQUIRED)
include_directories(SYSTEM "${FOLDER_OF_TOML}")
find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)
pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(EXIF REQUIRED IMPORTED_TARGET libexif)
pkg_check_modules(STB REQUIRED IMPORTED_TARGET stb)

# Linked statically, so that a wheel needs no further library where it is installed.
find_path(FOLDER_OF_UTF8PROC utf8proc.h REQUIRED)
find_library(UTF8PROC_ARCHIVE NAMES libutf8proc.a REQUIRED)
add_library(utf8proc INTERFACE)
target_include_directories(utf8proc SYSTEM INTERFACE "${FOLDER_OF_UTF8PROC}")
target_link_libraries(utf8proc INTERFACE "${UTF8PROC_ARCHIVE}")

# The shared HDF5 loads thirty network libraries, which would add 10 ms to every command.
pkg_check_modules(HDF5 REQUIRED hdf5)
find_library(HDF5_ARCHIVE NAMES libhdf5.a hdf5 HINTS ${HDF5_LIBRARY_DIRS} REQUIRED)
add_library(hdf5 INTERFACE)
target_include_directories(hdf5 SYSTEM INTERFACE ${HDF5_INCLUDE_DIRS})
target_link_libraries(hdf5 INTERFACE "${HDF5_ARCHIVE}" sz z)
