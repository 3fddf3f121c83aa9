add_executable(bench-loop-overhead loop_overhead.cc)
target_link_libraries(bench-loop-overhead PRIVATE nnlap_runner nnlap_stats)

add_executable(bench-bare-loop bare_loop.c)
target_include_directories(bench-bare-loop SYSTEM PRIVATE "${NNLAP_SITE_FOLDER}/openvino/include")

add_executable(bench-bare-genai bare_genai.c)

add_executable(bench-host-side host_side.cc)
target_link_libraries(bench-host-side PRIVATE nnlap_measure nnlap_traces)

add_executable(bench-scheduling scheduling.cc)
target_link_libraries(bench-scheduling PRIVATE nnlap_executor nnlap_schedule nnlap_stats)

add_executable(bench-slow-search slow_search.cc)
target_link_libraries(bench-slow-search PRIVATE nnlap_planner)

add_executable(bench-replay replay.cc)
target_link_libraries(bench-replay PRIVATE nnlap_candidates)

if(TARGET executorch-headers)
  add_executable(bench-bare-executorch bare_executorch.cc)
  target_include_directories(bench-bare-executorch PRIVATE "${PROJECT_SOURCE_DIR}/src")
  target_link_directories(bench-bare-executorch PRIVATE "${NNLAP_SITE_FOLDER}/executorch/lib")
  # The kernels and the backend register themselves, so nothing refers to them.
  target_link_options(bench-bare-executorch PRIVATE LINKER:--no-as-needed)
  target_link_libraries(bench-bare-executorch PRIVATE executorch-headers executorch
    executorch_threadpool executorch_kernels_optimized executorch_backend_xnnpack)
endif()
