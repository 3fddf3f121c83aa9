# Engines are loaded at run time. The build needs only OpenVINO's C header, which its wheel has.

find_package(Python COMPONENTS Interpreter)

# Sets `result` to the site-packages folder that holds a package, or to nothing.
function(nnlap_find_site_folder result package)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
      "import importlib.util, pathlib; print(pathlib.Path(importlib.util.find_spec('${package}').origin).parents[1])"
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${result} "${folder}" PARENT_SCOPE)
endfunction()

nnlap_find_site_folder(NNLAP_SITE_FOLDER openvino)
if(NOT NNLAP_SITE_FOLDER)
  message(WARNING "Python has no openvino package, so this build will have no openvino backend")
endif()

# A wheel finds its engines in its own environment, and a kit gets its platform's.
if(NNLAP_SITE_FOLDER AND NOT SKBUILD AND NOT CMAKE_CROSSCOMPILING)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/lib/nnlap")
  file(CREATE_LINK "${NNLAP_SITE_FOLDER}" "${PROJECT_BINARY_DIR}/lib/nnlap/engines" SYMBOLIC)

  # IREE is left out: it runs from a Python environment, not from a library.
  file(GLOB engine_files RELATIVE "${NNLAP_SITE_FOLDER}"
    "${NNLAP_SITE_FOLDER}/ai_edge_litert/libLiteRt*.so"
    "${NNLAP_SITE_FOLDER}/onnxruntime/capi/libonnxruntime*"
    "${NNLAP_SITE_FOLDER}/onnxruntime_ep_*/*.so"
    "${NNLAP_SITE_FOLDER}/onnxruntime/LICENSE"
    "${NNLAP_SITE_FOLDER}/openvino/libs"
    "${NNLAP_SITE_FOLDER}/onert/native"
    "${NNLAP_SITE_FOLDER}/ai_edge_litert-*.dist-info"
    "${NNLAP_SITE_FOLDER}/openvino-*.dist-info"
    "${NNLAP_SITE_FOLDER}/onert-*.dist-info")
  foreach(file IN LISTS engine_files)
    cmake_path(GET file PARENT_PATH folder)
    if(IS_DIRECTORY "${NNLAP_SITE_FOLDER}/${file}")
      install(DIRECTORY "${NNLAP_SITE_FOLDER}/${file}" DESTINATION "lib/nnlap/engines/${folder}")
    else()
      install(FILES "${NNLAP_SITE_FOLDER}/${file}" DESTINATION "lib/nnlap/engines/${folder}")
    endif()
  endforeach()
endif()
