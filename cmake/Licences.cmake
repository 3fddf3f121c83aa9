# Gathers the licences of all that is built into the programs, and installs them beside those.

# Sets `result` to the path of a file that comes with the compiler.
function(nnlap_compilers_file result name)
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=${name}
    OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(REAL_PATH "${path}" path)
  set(${result} "${path}" PARENT_SCOPE)
endfunction()

function(nnlap_install_licences destination)
  set(files ${NNLAP_BUILT_IN})
  # The NDK's C++ library asks for no notice once it is compiled in.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    foreach(name libstdc++.a libgcc.a crt1.o)
      nnlap_compilers_file(path ${name})
      list(APPEND files "${path}")
    endforeach()
  endif()
  set(script "${PROJECT_SOURCE_DIR}/tools/gather_licences.py")
  set(folder "${PROJECT_BINARY_DIR}/share/nnlap/licences")
  add_custom_command(OUTPUT "${folder}/README.txt"
    COMMAND "${Python_EXECUTABLE}" "${script}" "--unpacked=${NNLAP_UNPACKED}" "${folder}" ${files}
    DEPENDS "${script}" ${files} VERBATIM)
  add_custom_target(licences ALL DEPENDS "${folder}/README.txt")
  install(DIRECTORY "${folder}" DESTINATION "${destination}")
endfunction()
