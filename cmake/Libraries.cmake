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
pkg_check_modules(HDF5 REQUIRED IMPORTED_TARGET hdf5)
pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(EXIF REQUIRED IMPORTED_TARGET libexif)
pkg_check_modules(STB REQUIRED IMPORTED_TARGET stb)
