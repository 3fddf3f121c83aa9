nnlap_module(base LIBRARIES ${CMAKE_DL_LIBS})
target_link_libraries(nnlap_base PUBLIC fmt::fmt-header-only)
nnlap_module(stats)
nnlap_module(system USES base)
nnlap_module(trace USES base)
nnlap_module(tensor USES base)
nnlap_module(model USES tensor)
# Otherwise FlatBuffers needs its compiled library, for a locale that nnlap never changes.
target_compile_definitions(nnlap_model PUBLIC FLATBUFFERS_LOCALE_INDEPENDENT=0)
nnlap_module(plan USES system tensor LIBRARIES nlohmann_json::nlohmann_json)
nnlap_module(cutting USES model plan)
nnlap_module(protocol USES plan system trace LIBRARIES nlohmann_json::nlohmann_json)

# A kit's runner may come from another commit, so the two ends compare this.
set(protocol_source protocol/messages.h protocol/messages.cc)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${protocol_source})
foreach(file IN LISTS protocol_source)
  file(SHA1 "${CMAKE_CURRENT_SOURCE_DIR}/${file}" hash)
  string(SUBSTRING "${hash}" 0 6 hash)
  string(APPEND protocol_hash "${hash}")
endforeach()
target_compile_definitions(nnlap_protocol PRIVATE NNLAP_PROTOCOL_HASH="${protocol_hash}")

# On the device.
nnlap_module(engine USES cutting LIBRARIES nlohmann_json::nlohmann_json)
nnlap_embed_text(engine engine/iree/session.py)
nnlap_embed_text(engine engine/iree/profile.py)
if(NNLAP_SITE_FOLDER)
  target_include_directories(nnlap_engine SYSTEM PRIVATE "${NNLAP_SITE_FOLDER}/openvino/include")
endif()
nnlap_module(executor USES engine system)
nnlap_module(runner USES executor protocol)
nnlap_module(capi USES executor)
add_subdirectory(capi)

add_executable(nnlap-runner runner/main.cc)
target_link_libraries(nnlap-runner PRIVATE nnlap_runner)
# An engine may need a newer C++ library than ours, so ours must not be the one that it finds.
target_link_options(nnlap-runner PRIVATE -static-libstdc++ -static-libgcc)

if(CMAKE_CROSSCOMPILING)
  return()
endif()

# On the host.
nnlap_module(transport USES protocol)
nnlap_module(archive USES base LIBRARIES PkgConfig::LIBZIP)
nnlap_module(tensor_files USES archive model LIBRARIES PkgConfig::EXIF hdf5 PkgConfig::STB)
nnlap_module(inputs USES tensor_files plan)
nnlap_module(loader USES archive cutting system LIBRARIES nlohmann_json::nlohmann_json)

nnlap_module(result USES model plan stats system LIBRARIES nlohmann_json::nlohmann_json)
nnlap_module(attribution USES result)
nnlap_module(schedule)
nnlap_module(study USES attribution inputs loader schedule transport LIBRARIES nlohmann_json::nlohmann_json)
nnlap_module(report USES result trace)
nnlap_module(cli USES report study LIBRARIES CLI11::CLI11)

add_executable(nnlap cli/main.cc)
target_link_libraries(nnlap PRIVATE nnlap_cli)
