find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.cc)
add_executable(nnlap-unit-tests ${unit_tests})
target_link_libraries(nnlap-unit-tests PRIVATE nnlap_cli GTest::gmock_main rapidcheck)

# The real LiteRT, with one call that can be made to go wrong.
add_library(faulty-litert MODULE faulty_litert.c)
target_link_options(faulty-litert PRIVATE -Wl,--no-as-needed)
target_link_libraries(faulty-litert PRIVATE "${NNLAP_SITE_FOLDER}/ai_edge_litert/libLiteRt.so")

# The executors alone, under ThreadSanitizer. It would report races inside real engines, which it
# cannot see into, so they run a made-up one.
set(executor "${PROJECT_SOURCE_DIR}/src/executor")
add_executable(nnlap-executor-tests executors/executor_test.cc
  ${executor}/buffers.cc ${executor}/crew.cc ${executor}/joined_profile.cc
  ${executor}/plan_session.cc ${executor}/roster.cc)
target_compile_options(nnlap-executor-tests PRIVATE -fsanitize=thread -O1)
target_link_options(nnlap-executor-tests PRIVATE -fsanitize=thread)
target_link_libraries(nnlap-executor-tests PRIVATE
  nnlap_engine nnlap_system GTest::gmock_main rapidcheck)
