set(json nlohmann_json::nlohmann_json)

# What both sides use.
nnlap_module(core/base LIBRARIES ${CMAKE_DL_LIBS})
# fmt_library.cc names the templates of fmt 9, which is Debian 12's. Other versions take longer.
cmake_path(REPLACE_FILENAME NNLAP_FOUND_libfmt-dev core.h OUTPUT_VARIABLE fmt_core)
file(STRINGS "${fmt_core}" fmt_9 REGEX "define FMT_VERSION 9[0-9][0-9][0-9][0-9]$")
if(NOT fmt_9)
  target_compile_definitions(nnlap_base PUBLIC FMT_HEADER_ONLY)
endif()
nnlap_module(core/stats)
nnlap_module(core/system USES base)
nnlap_module(core/trace USES base)
nnlap_module(core/tensor USES base)
nnlap_module(core/plan USES system tensor LIBRARIES ${json})
nnlap_module(core/model USES plan)
# Otherwise FlatBuffers needs its compiled library, for a locale that nnlap never changes.
target_compile_definitions(nnlap_model PUBLIC FLATBUFFERS_LOCALE_INDEPENDENT=0)
nnlap_module(core/cutting USES model plan)
nnlap_module(core/protocol USES plan system trace LIBRARIES ${json})

# A kit's runner may come from another commit, so the two ends compare this.
set(protocol_source core/protocol/messages.h core/protocol/messages.cc)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${protocol_source})
foreach(file IN LISTS protocol_source)
  file(SHA1 "${CMAKE_CURRENT_SOURCE_DIR}/${file}" hash)
  string(SUBSTRING "${hash}" 0 6 hash)
  string(APPEND protocol_hash "${hash}")
endforeach()
target_compile_definitions(nnlap_protocol PRIVATE NNLAP_PROTOCOL_HASH="${protocol_hash}")

# On the device.
nnlap_module(device/engine USES cutting LIBRARIES ${json})
nnlap_write_engine_table(nnlap_engine)
nnlap_embed_plugins(nnlap_engine)
file(GLOB_RECURSE engine_scripts CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" device/engine/*.py)
foreach(script IN LISTS engine_scripts)
  nnlap_embed_text(engine ${script})
endforeach()
if(NNLAP_OPENVINO_HEADERS)
  target_include_directories(nnlap_engine SYSTEM PRIVATE "${NNLAP_OPENVINO_HEADERS}")
endif()
nnlap_module(device/executor USES engine system)
nnlap_module(device/runner USES executor protocol stats)
nnlap_module(device/capi USES executor)
add_subdirectory(device/capi)

add_executable(nnlap-runner device/runner/main.cc)
target_link_libraries(nnlap-runner PRIVATE nnlap_runner)
# An engine may need a newer C++ library than ours, so ours must not be the one that it finds.
target_link_options(nnlap-runner PRIVATE -static-libstdc++ -static-libgcc)

if(NOT NNLAP_BUILD_HOST)
  return()
endif()

# On the host.
nnlap_module(host/kit USES protocol LIBRARIES ${json})
nnlap_embed_package(kit host/kit)
nnlap_embed_text(kit device/engine/manifest.json manifest.json)
nnlap_embed_text(kit "${PROJECT_SOURCE_DIR}/pyproject.toml" pyproject.toml)
nnlap_module(host/transport USES cutting kit)
nnlap_module(host/archive USES base LIBRARIES static::archive)
target_link_options(nnlap_archive INTERFACE LINKER:--wrap=arc4random_buf)  # See zip.cc.
nnlap_module(host/tensor_files USES archive model
  LIBRARIES ${json} static::csv static::exif static::hdf5 static::stb static::webpdemux)
nnlap_module(host/inputs USES tensor_files plan)
nnlap_embed_text(inputs host/inputs/tokenize_texts.py)
nnlap_module(host/result USES model plan stats system LIBRARIES ${json})
nnlap_module(host/attribution USES result)
nnlap_module(host/schedule)
nnlap_module(host/request USES attribution inputs result transport)
nnlap_module(host/workload USES cutting request schedule LIBRARIES ${json})
nnlap_module(host/variants USES workload LIBRARIES ${json})
nnlap_embed_package(variants host/variants)
nnlap_read_pins(tune_pins tune)
list(JOIN tune_pins " " tune_pins)
target_compile_definitions(nnlap_variants PRIVATE
  "NNLAP_TUNE_PINS=\"${tune_pins}\"" "NNLAP_QUANTIZER_PIN=\"${NNLAP_QUANTIZER_PIN}\"")
nnlap_module(host/measure USES workload)
nnlap_module(host/verify USES workload)
# The check's loops pass over every element of every output. Probes must come out the same on every
# host.
target_compile_options(nnlap_verify PRIVATE $<$<CONFIG:Release>:-O3> -fno-trapping-math -ffp-contract=off)
nnlap_module(host/accuracy USES verify)
target_compile_options(nnlap_accuracy PRIVATE $<$<CONFIG:Release>:-O3> -fno-trapping-math)
nnlap_module(host/candidates USES accuracy measure)
nnlap_module(host/export USES workload LIBRARIES ${json})
nnlap_embed_text(export host/export/run.py)
nnlap_embed_package(export host/export/engines)
nnlap_module(host/planner USES candidates export LIBRARIES ${json})
nnlap_module(host/doctor USES workload)
nnlap_module(host/commands USES doctor planner)
nnlap_module(host/tuner USES commands variants LIBRARIES ${json})
nnlap_module(host/generator USES candidates)
nnlap_embed_text(generator host/generator/passage.txt)
nnlap_module(host/files USES generator tuner)
nnlap_module(host/history USES result LIBRARIES ${json})
nnlap_module(host/suite USES files history LIBRARIES ${json})

nnlap_module(host/report/text USES history LIBRARIES static::utf8proc)
nnlap_module(host/report/terminal USES text)
nnlap_module(host/report/documents USES terminal LIBRARIES ${json})
file(GLOB_RECURSE page_parts CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
  host/report/documents/*.css host/report/documents/*.js)
foreach(file IN LISTS page_parts)
  nnlap_embed_text(documents ${file})
endforeach()
nnlap_embed_text(documents "${NNLAP_FOUND_chart_js}" chart.min.js)
nnlap_module(host/report/traces USES request)

nnlap_module(host/compat USES documents files terminal traces LIBRARIES ${json})
nnlap_module(host/completion USES base LIBRARIES ${json})
nnlap_embed_text(completion device/engine/manifest.json manifest.json)
nnlap_embed_text(completion host/completion/completion.bash)
nnlap_embed_text(completion host/completion/completion.zsh)
nnlap_module(host/cli USES compat completion doctor suite)

# The light modules have no loop over elements or samples to speak of.
set(light archive candidates cli commands compat completion doctor documents export files history
  kit planner request suite terminal text transport tuner variants workload)
if(NNLAP_OPTIMISE_HOST)
  foreach(name IN LISTS light)
    target_compile_options(nnlap_${name} PRIVATE $<$<CONFIG:Release>:-O1>)  # A quarter sooner.
  endforeach()
else()
  nnlap_compile_quickly(${light} attribution inputs measure result schedule tensor_files traces)
endif()

add_executable(nnlap host/cli/main.cc)
target_link_libraries(nnlap PRIVATE nnlap_cli)
if(CMAKE_CROSSCOMPILING)
  # It loads no engine, so it can go without a loader, and start as it is from a phone's shell.
  target_link_options(nnlap PRIVATE -static)
endif()
