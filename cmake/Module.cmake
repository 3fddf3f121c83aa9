# nnlap_module(FOLDER [USES name...] [LIBRARIES target...])
#
# Makes the static library nnlap_NAME from every source under src/FOLDER but main.cc and plug-ins,
# where NAME is the folder's last part. tools/check_layers.py reads these calls and holds the
# includes to them.
function(nnlap_module folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES")
  cmake_path(GET folder FILENAME name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.cc")
  list(FILTER sources EXCLUDE REGEX "/(main|plugin/[^/]+)\\.cc$")
  list(TRANSFORM arg_USES PREPEND nnlap_)
  add_library(nnlap_${name} STATIC ${sources})
  target_include_directories(nnlap_${name} PUBLIC "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(nnlap_${name} PUBLIC ${arg_USES} PRIVATE ${arg_LIBRARIES})
endfunction()

# nnlap_embed_text(MODULE FILE [NAME]): lets a source of MODULE write `#include "FILE.inc"`, or
# "NAME.inc", where it wants FILE's text as a string literal.
function(nnlap_embed_text module file)
  set(name ${file} ${ARGN})
  list(GET name -1 name)
  file(READ "${file}" text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  file(CONFIGURE OUTPUT "embedded/${name}.inc" CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
  target_include_directories(nnlap_${module} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/embedded")
endfunction()

# nnlap_embed_package(MODULE FOLDER): lets a source of MODULE write `#include "nnlap_MODULE.inc"` in
# a list of EmbeddedFile, where it wants FOLDER's Python files as the package nnlap_MODULE.
function(nnlap_embed_package module folder)
  file(GLOB scripts CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "${folder}/*.py")
  set(entries "{\"nnlap_${module}/__init__.py\", \"\"},\n")
  foreach(script IN LISTS scripts)
    nnlap_embed_text(${module} ${script})
    cmake_path(GET script FILENAME name)
    string(APPEND entries "{\"nnlap_${module}/${name}\",\n#include \"${script}.inc\"\n},\n")
  endforeach()
  file(CONFIGURE OUTPUT "embedded/nnlap_${module}.inc" CONTENT "@entries@" @ONLY)
endfunction()

# nnlap_compile_quickly(MODULE...): without optimising, and from one precompiled header.
function(nnlap_compile_quickly first)
  target_precompile_headers(nnlap_${first} PRIVATE <algorithm> <chrono> <cmath> <filesystem> <fstream>
    <functional> <map> <memory> <numeric> <random> <set> <variant> <fmt/format.h> <nlohmann/json.hpp>)
  foreach(name ${first} ${ARGN})
    target_compile_options(nnlap_${name} PRIVATE -O0)
    # The compiler's cache cannot serve with such a header, and would only preprocess in vain.
    set_target_properties(nnlap_${name} PROPERTIES CXX_COMPILER_LAUNCHER "")
  endforeach()
  foreach(name IN LISTS ARGN)
    target_precompile_headers(nnlap_${name} REUSE_FROM nnlap_${first})
  endforeach()
endfunction()
