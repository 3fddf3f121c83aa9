# Builds the plug-ins of src/device/engine/*/plugin, and puts them into the engines' module.
# src/device/engine/plugin.h says what a plug-in is.

# Sets `result` to the version at which pyproject.toml pins a distribution.
function(nnlap_pinned_version result distribution)
  nnlap_read_pins(pins)
  list(FILTER pins INCLUDE REGEX "^${distribution}==")
  string(REGEX REPLACE ".*==" "" version "${pins}")
  set(${result} "${version}" PARENT_SCOPE)
endfunction()

# nnlap_plugin(ENGINE VERSION version SOURCES file... NEEDS library...)
#
# Makes the target nnlap-plugin-ENGINE. It is linked against empty stand-ins of the libraries that
# it needs, so a cross build wants only their headers. The loader takes the real ones by their names.
function(nnlap_plugin engine)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" VERSION "SOURCES;NEEDS")
  set(target nnlap-plugin-${engine})
  add_library(${target} MODULE ${arg_SOURCES})
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/src")
  target_link_options(${target} PRIVATE -s LINKER:--no-as-needed,-z,now)
  set_target_properties(${target} PROPERTIES SKIP_BUILD_RPATH ON ENGINE_VERSION "${arg_VERSION}")
  file(CONFIGURE OUTPUT empty.cc CONTENT "")
  foreach(library IN LISTS arg_NEEDS)
    add_library(stand-in-${library} SHARED "${CMAKE_CURRENT_BINARY_DIR}/empty.cc")
    set_target_properties(stand-in-${library} PROPERTIES OUTPUT_NAME ${library})
    target_link_libraries(${target} PRIVATE stand-in-${library})
  endforeach()
endfunction()

# Gives `module` the definition of built_plugins.
function(nnlap_embed_plugins module)
  # The makers' wheels are built on GCC's C++ library, which Android does not have.
  include(CheckCXXSymbolExists)
  check_cxx_symbol_exists(__GLIBCXX__ cstddef NNLAP_HAS_LIBSTDCXX)
  set(arguments "")
  set(targets "")
  foreach(index RANGE ${NNLAP_LAST_ENGINE})
    string(JSON name GET "${NNLAP_MANIFEST}" ${index} name)
    set(folder "${PROJECT_SOURCE_DIR}/src/device/engine/${name}/plugin")
    if(NNLAP_HAS_LIBSTDCXX AND EXISTS "${folder}/CMakeLists.txt")
      add_subdirectory("${folder}")
    endif()
    set(target nnlap-plugin-${name})
    if(TARGET ${target})
      list(APPEND targets ${target})
      list(APPEND arguments ${name} $<TARGET_PROPERTY:${target},ENGINE_VERSION> $<TARGET_FILE:${target}>)
    endif()
  endforeach()
  set(script "${PROJECT_SOURCE_DIR}/tools/embed_plugins.py")
  add_custom_command(OUTPUT built_plugins.cc
    COMMAND "${Python_EXECUTABLE}" "${script}" built_plugins.cc ${arguments}
    DEPENDS "${script}" ${targets} VERBATIM)
  target_sources(${module} PRIVATE built_plugins.cc)
  set_source_files_properties(built_plugins.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
