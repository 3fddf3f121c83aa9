find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.cc)

# These two are built by the preset "sanitized". Others have them only for the linter's sake.
add_executable(nnlap-unit-tests EXCLUDE_FROM_ALL ${unit_tests}
  "${PROJECT_SOURCE_DIR}/src/device/executor/greedy.cc"
  "${PROJECT_SOURCE_DIR}/src/host/generator/scores.cc"
  "${PROJECT_SOURCE_DIR}/src/host/tuner/mix_search.cc")
target_link_libraries(nnlap-unit-tests PRIVATE nnlap_planner nnlap_text nnlap_traces GTest::gmock_main rapidcheck)
add_executable(nnlap-fuzzer EXCLUDE_FROM_ALL fuzzing/main.cc fuzzing/parsers.cc
  "${PROJECT_SOURCE_DIR}/src/host/planner/exec_time.cc")
target_link_libraries(nnlap-fuzzer PRIVATE nnlap_documents nnlap_workload nnlap_protocol nnlap_tensor_files)
if(NNLAP_FUZZING)
  foreach(target nnlap-fuzzer nnlap_cutting nnlap_history nnlap_workload nnlap_model nnlap_plan
      nnlap_protocol nnlap_result nnlap_tensor nnlap_tensor_files nnlap_inputs)
    target_compile_options(${target} PRIVATE -O1 -fsanitize=fuzzer-no-link)
  endforeach()
  foreach(target nnlap-unit-tests nnlap_measure nnlap_schedule nnlap_stats)
    target_compile_options(${target} PRIVATE -O1)
  endforeach()
  target_link_options(nnlap-fuzzer PRIVATE -fsanitize=fuzzer)
endif()

# The real LiteRT, with one call that can be made to go wrong.
add_library(faulty-litert MODULE support/faulty_litert.c)
target_link_options(faulty-litert PRIVATE -Wl,--no-as-needed)
target_link_libraries(faulty-litert PRIVATE "${NNLAP_SITE_FOLDER}/ai_edge_litert/libLiteRt.so")

# An external delegate for LiteRT's Interpreter.
add_library(negating-delegate MODULE support/negating_delegate.c)

# The real ONNX Runtime, claiming a provider that it lacks.
add_library(pretending-ort MODULE support/pretending_ort.c)

# Puts the strict phone's shell under its made-up kernel.
add_executable(hand-over-calls support/arm64/hand_over_calls.c)

# The C library, with calls that can be made to go wrong under a staged runner.
add_library(faulty-system MODULE support/faulty_system.c)

# The executors alone, under ThreadSanitizer. It would report races inside real engines, which it
# cannot see into, so they run a made-up one.
set(executor "${PROJECT_SOURCE_DIR}/src/device/executor")
add_executable(nnlap-executor-tests executors/executor_test.cc
  ${executor}/buffers.cc ${executor}/crew.cc ${executor}/joined_profile.cc
  ${executor}/pipeline.cc ${executor}/plan_session.cc ${executor}/roster.cc
  ${executor}/segment_sessions.cc)
target_compile_options(nnlap-executor-tests PRIVATE -fsanitize=thread -O1)
target_link_options(nnlap-executor-tests PRIVATE -fsanitize=thread)
target_link_libraries(nnlap-executor-tests PRIVATE
  nnlap_engine nnlap_system GTest::gmock_main rapidcheck)

# Reads a result document, and writes it again.
add_executable(nnlap-rewrite-result history/rewrite_result.cc)
target_link_libraries(nnlap-rewrite-result PRIVATE nnlap_result)
