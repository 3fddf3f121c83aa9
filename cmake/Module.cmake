# nnlap_module(FOLDER [USES folder...] [LIBRARIES target...])
#
# Makes the static library nnlap_FOLDER from every source under src/FOLDER but main.cc.
# tools/check_layers.py reads these calls and holds the includes to them.
function(nnlap_module folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.cc")
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  list(TRANSFORM arg_USES PREPEND nnlap_)
  add_library(nnlap_${folder} STATIC ${sources})
  target_include_directories(nnlap_${folder} PUBLIC "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(nnlap_${folder} PUBLIC ${arg_USES} PRIVATE ${arg_LIBRARIES})
endfunction()

# nnlap_embed_text(FOLDER FILE [NAME]): lets a source of FOLDER write `#include "FILE.inc"`, or
# "NAME.inc", where it wants FILE's text as a string literal.
function(nnlap_embed_text folder file)
  set(name ${file} ${ARGN})
  list(GET name -1 name)
  file(READ "${file}" text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  file(CONFIGURE OUTPUT "embedded/${name}.inc" CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
  target_include_directories(nnlap_${folder} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/embedded")
endfunction()
