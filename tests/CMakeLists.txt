find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.cc)
add_executable(nnlap-unit-tests ${unit_tests})
target_link_libraries(nnlap-unit-tests PRIVATE nnlap_cli GTest::gmock_main rapidcheck)

# The real LiteRT, with one call that can be made to go wrong.
add_library(faulty-litert MODULE faulty_litert.c)
target_link_options(faulty-litert PRIVATE -Wl,--no-as-needed)
target_link_libraries(faulty-litert PRIVATE "${NNLAP_SITE_FOLDER}/ai_edge_litert/libLiteRt.so")
