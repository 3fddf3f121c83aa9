nnlap_module(base LIBRARIES ${CMAKE_DL_LIBS})
target_link_libraries(nnlap_base PUBLIC fmt::fmt-header-only)
nnlap_module(stats)
nnlap_module(system USES base)
nnlap_module(trace USES base)
nnlap_module(tensor USES base)
nnlap_module(model USES tensor)
# Otherwise FlatBuffers needs its compiled library, for a locale that nnlap never changes.
target_compile_definitions(nnlap_model PRIVATE FLATBUFFERS_LOCALE_INDEPENDENT=0)
nnlap_module(plan USES tensor)
nnlap_module(protocol USES plan system trace LIBRARIES nlohmann_json::nlohmann_json)

# On the device.
nnlap_module(engine USES model plan LIBRARIES nlohmann_json::nlohmann_json)
nnlap_embed_text(engine engine/iree/session.py)
nnlap_embed_text(engine engine/iree/profile.py)
if(NNLAP_SITE_FOLDER)
  target_include_directories(nnlap_engine SYSTEM PRIVATE "${NNLAP_SITE_FOLDER}/openvino/include")
endif()
nnlap_module(executor USES engine)
nnlap_module(runner USES executor protocol)

# On the host.
nnlap_module(transport USES protocol)
nnlap_module(archive USES base LIBRARIES PkgConfig::LIBZIP)
nnlap_module(tensor_files USES archive model LIBRARIES PkgConfig::EXIF hdf5 PkgConfig::STB)
nnlap_module(inputs USES tensor_files plan)
nnlap_module(loader USES archive model plan system LIBRARIES nlohmann_json::nlohmann_json)

nnlap_module(result USES model plan stats system LIBRARIES nlohmann_json::nlohmann_json)
nnlap_module(attribution USES result)
nnlap_module(study USES attribution inputs loader transport)
nnlap_module(report USES result trace)
nnlap_module(cli USES report study LIBRARIES CLI11::CLI11)

add_executable(nnlap-runner runner/main.cc)
target_link_libraries(nnlap-runner PRIVATE nnlap_runner)
# An engine may need a newer C++ library than ours, so ours must not be the one that it finds.
target_link_options(nnlap-runner PRIVATE -static-libstdc++ -static-libgcc)
add_executable(nnlap cli/main.cc)
target_link_libraries(nnlap PRIVATE nnlap_cli)
