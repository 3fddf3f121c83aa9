# ExecuTorch has no C interface, so this plug-in gives it one.

find_file(description executorch/lib/pkgconfig/executorch.pc PATHS ${NNLAP_WHEEL_FOLDERS}
  NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH NO_CACHE)
nnlap_pinned_version(version executorch)
if(description)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${description}")
  file(STRINGS "${description}" is_pinned REGEX "^Version: ${version}$")
endif()
if(NOT is_pinned)
  message(NOTICE "Python has no executorch ${version}, so this build will have no executorch backend")
  return()
endif()

# An interface, so that a benchmark can be built against the same headers.
cmake_path(SET headers NORMALIZE "${description}/../../../include")
add_library(executorch-headers INTERFACE)
target_include_directories(executorch-headers SYSTEM INTERFACE
  "${headers}" "${headers}/executorch/runtime/core/portable_type/c10")
target_compile_definitions(executorch-headers INTERFACE
  C10_USING_CUSTOM_GENERATED_MACROS ET_EVENT_TRACER_ENABLED ET_USE_THREADPOOL)

nnlap_plugin(executorch VERSION ${version} SOURCES calls.cc NEEDS executorch executorch_threadpool)
target_link_libraries(nnlap-plugin-executorch PRIVATE executorch-headers)
# Only a Method tells the arguments that are no tensors, and Module discourages its use.
target_compile_options(nnlap-plugin-executorch PRIVATE -Wno-deprecated-declarations)
