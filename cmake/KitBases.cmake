# A kit base is this project as installed for another platform, with no engines. docs/kits.md
# says how one becomes a kit.

# Makes the install of a cross build a kit base that needs only the device's kernel: it has the
# loader, and the libraries that the makers' wheels take for granted.
function(nnlap_install_system_libraries)
  foreach(name ld-linux-aarch64.so.1 libc.so.6 libdl.so.2 libgcc_s.so.1 libm.so.6 libpthread.so.0
      librt.so.1 libstdc++.so.6 libutil.so.1)
    nnlap_compilers_file(path ${name})
    install(PROGRAMS "${path}" DESTINATION lib/nnlap/system RENAME ${name})
    list(APPEND NNLAP_BUILT_IN "${path}")
  endforeach()
  set(NNLAP_BUILT_IN "${NNLAP_BUILT_IN}" PARENT_SCOPE)
endfunction()

# Gives the install of a host's build the bases in NNLAP_KIT_BASES, after building one if asked to.
function(nnlap_install_kit_bases destination)
  if(NNLAP_BUILD_KIT_BASE)
    include(ExternalProject)
    ExternalProject_Add(kit-base
      SOURCE_DIR "${PROJECT_SOURCE_DIR}"
      BINARY_DIR "${PROJECT_BINARY_DIR}/linux-arm64"
      CMAKE_ARGS --preset linux-arm64 -B <BINARY_DIR>
        "-DCMAKE_INSTALL_PREFIX=${NNLAP_KIT_BASES}/linux-arm64"
        "-DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}"
        "-DNNLAP_FETCHED_WHEELS=${NNLAP_FETCHED_WHEELS}"
        "-DPython_EXECUTABLE=${Python_EXECUTABLE}"
      BUILD_ALWAYS ON
      # Each build uses every core, so one follows the other.
      DEPENDS nnlap nnlap-runner)
  endif()
  install(DIRECTORY "${NNLAP_KIT_BASES}/" DESTINATION "${destination}" USE_SOURCE_PERMISSIONS OPTIONAL)
endfunction()
