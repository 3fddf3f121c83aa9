# Engines are loaded at run time. The build needs only headers, which their wheels have.

find_package(Python REQUIRED COMPONENTS Interpreter)

# The manifest lists the engines; docs/development.md explains its keys. A missing key is an error.
set(manifest_file "${PROJECT_SOURCE_DIR}/src/device/engine/manifest.json")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${manifest_file}")
file(READ "${manifest_file}" NNLAP_MANIFEST)
string(JSON engine_count LENGTH "${NNLAP_MANIFEST}")
math(EXPR NNLAP_LAST_ENGINE "${engine_count} - 1")

# Sets `result` to the strings that the engine at `index` has under `key`.
function(nnlap_manifest_list result index key)
  string(JSON count LENGTH "${NNLAP_MANIFEST}" ${index} ${key})
  set(items "")
  set(position 0)
  while(position LESS count)
    string(JSON item GET "${NNLAP_MANIFEST}" ${index} ${key} ${position})
    list(APPEND items "${item}")
    math(EXPR position "${position} + 1")
  endwhile()
  set(${result} "${items}" PARENT_SCOPE)
endfunction()

# Sets `result` to pyproject.toml's pins: all, or those of the kind that follows.
function(nnlap_read_pins result)
  execute_process(COMMAND "${Python_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/tools/print_pins.py" ${ARGN}
    OUTPUT_VARIABLE lines OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\n" ";" pins "${lines}")
  set(${result} "${pins}" PARENT_SCOPE)
endfunction()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS pyproject.toml)
nnlap_read_pins(NNLAP_BARE_PINS without-dependencies)
# The quantiser is no engine, so the build has no use for its wheel.
string(REGEX MATCH "ai-edge-quantizer[^;]*" NNLAP_QUANTIZER_PIN "${NNLAP_BARE_PINS}")
list(REMOVE_ITEM NNLAP_BARE_PINS "${NNLAP_QUANTIZER_PIN}")

# Sets `result` to the initialiser of a Row of src/device/engine/table.cc.
function(nnlap_engine_row result index)
  foreach(key name wheel plainest has_more_variants python_package)
    string(JSON ${key} GET "${NNLAP_MANIFEST}" ${index} ${key})
  endforeach()
  string(REPLACE ON true has_more_variants ${has_more_variants})
  string(REPLACE OFF false has_more_variants ${has_more_variants})
  foreach(key variants accelerators formats home_formats single_threaded files accelerator_files)
    nnlap_manifest_list(items ${index} ${key})
    list(TRANSFORM items REPLACE ".+" "\"\\0\"")
    list(JOIN items ", " ${key})
  endforeach()
  set(how_to_get "pip install ${wheel}")
  foreach(pin IN LISTS NNLAP_BARE_PINS)
    if(pin MATCHES "^${wheel}==")
      set(how_to_get "pip install --no-deps ${pin}")
    endif()
  endforeach()
  set(find_elsewhere nullptr)
  if(NOT wheel)
    string(JSON package GET "${NNLAP_MANIFEST}" ${index} conda_package)
    set(how_to_get "conda install -c conda-forge ${package}")
    set(find_elsewhere ${name}::find_library)
  endif()
  string(CONFIGURE [[
{{.name = "@name@",
  .variants = {@variants@},
  .accelerators = {@accelerators@},
  .has_more_variants = @has_more_variants@,
  .formats = {@formats@},
  .home_formats = {@home_formats@},
  .plainest = "@plainest@",
  .how_to_get = "@how_to_get@",
  .single_threaded = {@single_threaded@},
  .files = {@files@},
  .accelerator_files = {@accelerator_files@}},
 @name@::open,
 "@python_package@",
 @find_elsewhere@},
]] row @ONLY)
  set(${result} "${row}" PARENT_SCOPE)
endfunction()

# Gives `target` the two files that table.cc includes.
function(nnlap_write_engine_table target)
  set(headers "")
  set(rows "")
  foreach(index RANGE ${NNLAP_LAST_ENGINE})
    string(JSON name GET "${NNLAP_MANIFEST}" ${index} name)
    string(APPEND headers "#include \"device/engine/${name}/engine.h\"\n")
    nnlap_engine_row(row ${index})
    string(APPEND rows "${row}")
  endforeach()
  file(CONFIGURE OUTPUT engine_table/engine_headers.inc CONTENT "@headers@" @ONLY)
  file(CONFIGURE OUTPUT engine_table/engine_rows.inc CONTENT "@rows@" @ONLY)
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/engine_table")
endfunction()

# Sets `result` to the patterns of every engine's files, as the install copies them.
function(nnlap_installed_patterns result)
  set(patterns "")
  foreach(index RANGE ${NNLAP_LAST_ENGINE})
    # An engine that runs from a Python environment cannot be copied out of that environment.
    string(JSON package GET "${NNLAP_MANIFEST}" ${index} python_package)
    if(package)
      continue()
    endif()
    foreach(key files accelerator_files bundled_files)
      nnlap_manifest_list(items ${index} ${key})
      list(APPEND patterns ${items})
    endforeach()
    # The wheel's record has its version and its licences.
    string(JSON wheel GET "${NNLAP_MANIFEST}" ${index} wheel)
    string(REPLACE "-" "_" distribution "${wheel}")
    if(wheel)
      list(APPEND patterns "${distribution}-*.dist-info")
    endif()
  endforeach()
  set(${result} "${patterns}" PARENT_SCOPE)
endfunction()

# Sets `result` to the site-packages folder that holds a package, or to nothing.
function(nnlap_find_site_folder result package)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
      "import importlib.util, pathlib; print(pathlib.Path(importlib.util.find_spec('${package}').origin).parents[1])"
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${result} "${folder}" PARENT_SCOPE)
endfunction()

nnlap_find_site_folder(NNLAP_SITE_FOLDER openvino)
if(NNLAP_SITE_FOLDER)
  # pip builds in a new environment each time, whose path would keep the compiler's cache from serving.
  set(NNLAP_OPENVINO_HEADERS "${PROJECT_BINARY_DIR}/openvino-headers")
  file(COPY "${NNLAP_SITE_FOLDER}/openvino/include/openvino/c" DESTINATION "${NNLAP_OPENVINO_HEADERS}/openvino")
else()
  message(NOTICE "Python has no openvino package, so this build will have no openvino backend")
  nnlap_find_site_folder(NNLAP_SITE_FOLDER ai_edge_litert)
endif()

# pip would install a build's requirements with their dependencies, so the build fetches these itself.
if(NNLAP_FETCH_HEADERS AND NNLAP_BARE_PINS)
  set(NNLAP_FETCHED_WHEELS "${PROJECT_BINARY_DIR}/fetched-wheels")
  execute_process(COMMAND "${Python_EXECUTABLE}" -m pip install --quiet --no-deps --no-compile
      --disable-pip-version-check --upgrade --target "${NNLAP_FETCHED_WHEELS}" ${NNLAP_BARE_PINS}
    RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "pip could not fetch ${NNLAP_BARE_PINS}, whose headers the build needs. "
      "--config-settings=cmake.define.NNLAP_FETCH_HEADERS=OFF builds without.")
  endif()
endif()
# Where a plug-in looks for its engine's headers.
set(NNLAP_WHEEL_FOLDERS ${NNLAP_FETCHED_WHEELS} ${NNLAP_SITE_FOLDER})

# A wheel finds its engines in its own environment, and a kit gets its platform's.
if(NNLAP_SITE_FOLDER AND NOT SKBUILD AND NOT CMAKE_CROSSCOMPILING)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/lib/nnlap")
  file(CREATE_LINK "${NNLAP_SITE_FOLDER}" "${PROJECT_BINARY_DIR}/lib/nnlap/engines" SYMBOLIC)

  nnlap_installed_patterns(patterns)
  list(TRANSFORM patterns PREPEND "${NNLAP_SITE_FOLDER}/")
  file(GLOB engine_files RELATIVE "${NNLAP_SITE_FOLDER}" ${patterns})
  list(REMOVE_DUPLICATES engine_files)
  foreach(file IN LISTS engine_files)
    cmake_path(GET file PARENT_PATH folder)
    if(IS_DIRECTORY "${NNLAP_SITE_FOLDER}/${file}")
      install(DIRECTORY "${NNLAP_SITE_FOLDER}/${file}" DESTINATION "lib/nnlap/engines/${folder}")
    else()
      install(FILES "${NNLAP_SITE_FOLDER}/${file}" DESTINATION "lib/nnlap/engines/${folder}")
    endif()
  endforeach()
endif()
