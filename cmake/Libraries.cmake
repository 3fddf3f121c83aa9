# Debian's packages for all of these are listed in tools/debian-packages.txt.

find_package(PkgConfig REQUIRED)

# Header-only, so that the runner needs nothing on a device but the C library.
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
foreach(header flatbuffers/flatbuffers.h protozero/pbf_reader.hpp xxhash.h stb/stb_image.h)
  string(MAKE_C_IDENTIFIER "${header}" name)
  find_path(FOLDER_OF_${name} "${header}" REQUIRED)
  include_directories(SYSTEM "${FOLDER_OF_${name}}")
endforeach()

# For the host side only.

pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(EXIF REQUIRED IMPORTED_TARGET libexif)
pkg_check_modules(STB REQUIRED IMPORTED_TARGET stb)

# The shared HDF5 loads thirty network libraries, which would add 10 ms to every command.
pkg_check_modules(HDF5 REQUIRED hdf5)
find_library(HDF5_ARCHIVE NAMES libhdf5.a hdf5 HINTS ${HDF5_LIBRARY_DIRS} REQUIRED)
add_library(hdf5 INTERFACE)
target_include_directories(hdf5 SYSTEM INTERFACE ${HDF5_INCLUDE_DIRS})
target_link_libraries(hdf5 INTERFACE "${HDF5_ARCHIVE}" sz z)
