# libnnlap. It always goes in lib/, since it finds the engines from there.

add_library(libnnlap SHARED main.cc)
set_target_properties(libnnlap PROPERTIES
  OUTPUT_NAME nnlap EXPORT_NAME nnlap VERSION ${PROJECT_VERSION} SOVERSION 0
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_libraries(libnnlap PRIVATE nnlap_capi)
target_include_directories(libnnlap INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:include>")
# Engines leave threads behind that may still run our code, so it is never unloaded.
target_link_options(libnnlap PRIVATE -static-libstdc++ -static-libgcc
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--no-undefined,-z,nodelete")

if(SKBUILD)
  set_target_properties(libnnlap PROPERTIES EXCLUDE_FROM_ALL ON)
  return()
endif()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(nnlapConfigVersion.cmake COMPATIBILITY SameMajorVersion)
configure_file(nnlap.pc.in nnlap.pc @ONLY)

install(TARGETS libnnlap EXPORT nnlap LIBRARY DESTINATION lib)
install(FILES include/nnlap.h DESTINATION include)
install(EXPORT nnlap NAMESPACE nnlap:: FILE nnlapConfig.cmake DESTINATION lib/cmake/nnlap)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/nnlapConfigVersion.cmake" DESTINATION lib/cmake/nnlap)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/nnlap.pc" DESTINATION lib/pkgconfig)
