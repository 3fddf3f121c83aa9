# Finds the compilers and the libraries, and names all that are missing at once.
#
# A device needs only header-only libraries. The host's others are linked statically, so that a
# wheel needs no more than any Linux has, and so that nnlap starts sooner: the shared HDF5 alone
# loads thirty network libraries.

set(missing_packages "")
# What ends up in the programs, by one file of each, for the licences.
set(NNLAP_BUILT_IN "")

# Sets NNLAP_FOUND_`name` to a file that Debian's `package` has, or notes the package as missing.
macro(nnlap_find name package kind)
  cmake_language(CALL find_${kind} NNLAP_FOUND_${name} ${ARGN})
  if(NOT NNLAP_FOUND_${name})
    list(APPEND missing_packages ${package})
  elseif(NOT ${kind} STREQUAL program)
    list(APPEND NNLAP_BUILT_IN "${NNLAP_FOUND_${name}}")
  endif()
endmacro()

# A cross compiler is shown this machine's header-only libraries, and none of its other headers.
set(NNLAP_HEADERS "${PROJECT_BINARY_DIR}/headers")
file(MAKE_DIRECTORY "${NNLAP_HEADERS}")
set(header_folders "")
macro(nnlap_find_headers package header)
  nnlap_find(${package} ${package} file ${header} PATHS /usr/local/include /usr/include NO_CMAKE_FIND_ROOT_PATH)
  if(NNLAP_FOUND_${package})
    string(REGEX MATCH "^[^/]+" top "${header}")
    string(REPLACE "/${header}" "" folder "${NNLAP_FOUND_${package}}")
    if(CMAKE_CROSSCOMPILING)
      file(CREATE_LINK "${folder}/${top}" "${NNLAP_HEADERS}/${top}" SYMBOLIC)
      set(folder "${NNLAP_HEADERS}")
    endif()
    list(APPEND header_folders "${folder}")
  endif()
endmacro()

# nnlap_find_static(NAME PACKAGE [HEADER file] [USES name...])
#
# Makes the target static::NAME from libNAME.a.
macro(nnlap_find_static name package)
  cmake_parse_arguments(arg "" HEADER USES ${ARGN})
  set(places PATH_SUFFIXES ${name}/serial)  # Debian's HDF5 has a folder of its own.
  if(CMAKE_CROSSCOMPILING)
    list(APPEND places NO_DEFAULT_PATH PATHS
      "${NNLAP_UNPACKED}/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}" "${NNLAP_UNPACKED}/usr/include")
  endif()
  nnlap_find(${name} ${package} library lib${name}.a ${places})
  add_library(static::${name} STATIC IMPORTED)
  list(TRANSFORM arg_USES PREPEND static::)
  set_target_properties(static::${name} PROPERTIES
    IMPORTED_LOCATION "${NNLAP_FOUND_${name}}" INTERFACE_LINK_LIBRARIES "${arg_USES}")
  if(arg_HEADER)
    find_path(NNLAP_HEADERS_OF_${name} ${arg_HEADER} ${places})
    target_include_directories(static::${name} INTERFACE "${NNLAP_HEADERS_OF_${name}}")
  endif()
endmacro()

if(NOT CMAKE_CXX_COMPILER AND NOT CMAKE_CROSSCOMPILING)
  # Under pip, CXX names the compiler that built Python, whether or not this machine has it.
  separate_arguments(chosen UNIX_COMMAND "$ENV{CXX} c++")
  list(GET chosen 0 chosen)
  nnlap_find(compiler g++ program "${chosen}")
endif()
if(missing_packages)
  set(CMAKE_LIBRARY_ARCHITECTURE "${CMAKE_SYSTEM_PROCESSOR}-linux-gnu")  # As the compiler would say.
else()
  enable_language(C CXX)
endif()
if(NNLAP_BUILD_KIT_BASE)
  nnlap_find(cross_compiler g++-aarch64-linux-gnu program aarch64-linux-gnu-g++)
endif()

nnlap_find_headers(libboost-dev boost/math/distributions/students_t.hpp)
nnlap_find_headers(libeigen3-dev eigen3/Eigen/Core)
nnlap_find_headers(libfast-float-dev fast_float/fast_float.h)
nnlap_find_headers(libflatbuffers-dev flatbuffers/flatbuffers.h)
nnlap_find_headers(libfmt-dev fmt/format.h)
nnlap_find_headers(libprotozero-dev protozero/pbf_reader.hpp)
nnlap_find_headers(libutfcpp-dev utf8cpp/utf8.h)
nnlap_find_headers(libxxhash-dev xxhash.h)
nnlap_find_headers(nlohmann-json3-dev nlohmann/json.hpp)

if(NNLAP_BUILD_HOST)
  nnlap_find_headers(libcli11-dev CLI/CLI.hpp)
  nnlap_find_headers(libtomlplusplus-dev toml++/toml.h)
  nnlap_find(chart_js libjs-chart.js file chart.min.js PATHS /usr/share/javascript/chart.js NO_CMAKE_FIND_ROOT_PATH)

  nnlap_find_static(aec libaec-dev)
  nnlap_find_static(bz2 libbz2-dev)
  nnlap_find_static(lzma liblzma-dev)
  nnlap_find_static(nettle nettle-dev)
  nnlap_find_static(sz libaec-dev USES aec)
  nnlap_find_static(z zlib1g-dev)
  nnlap_find_static(zstd libzstd-dev)
  nnlap_find_static(archive libarchive-dev HEADER archive.h USES bz2 lzma nettle z zstd)
  nnlap_find_static(csv libcsv-dev HEADER csv.h)
  nnlap_find_static(exif libexif-dev HEADER libexif/exif-data.h)
  nnlap_find_static(hdf5 libhdf5-dev HEADER hdf5.h USES sz z)
  nnlap_find_static(stb libstb-dev HEADER stb/stb_image.h)
  nnlap_find_static(utf8proc libutf8proc-dev HEADER utf8proc.h)
  nnlap_find_static(webp libwebp-dev HEADER webp/decode.h)
  nnlap_find_static(webpdemux libwebp-dev USES webp)
endif()

if(missing_packages)
  list(REMOVE_DUPLICATES missing_packages)
  list(SORT missing_packages)
  list(JOIN missing_packages " " names)
  set(message "nnlap cannot be built without some packages. On Debian:\n  sudo apt-get install ${names}\n")
  if(NNLAP_BUILD_KIT_BASE AND NOT NNLAP_FOUND_cross_compiler)
    string(APPEND message "The cross compiler is only for phones and arm64 boards. To go without it, give pip:\n"
      "  --config-settings=cmake.define.NNLAP_BUILD_KIT_BASE=OFF\n")
  endif()
  message(FATAL_ERROR "${message}")
endif()

list(REMOVE_DUPLICATES header_folders)
include_directories(SYSTEM ${header_folders})
add_library(nlohmann_json::nlohmann_json INTERFACE IMPORTED)
