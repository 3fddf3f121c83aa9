add_executable(bench-loop-overhead loop_overhead.cc)
target_link_libraries(bench-loop-overhead PRIVATE nnlap_runner nnlap_stats)

add_executable(bench-bare-loop bare_loop.c)
target_include_directories(bench-bare-loop SYSTEM PRIVATE "${NNLAP_SITE_FOLDER}/openvino/include")

add_executable(bench-host-side host_side.cc)
target_link_libraries(bench-host-side PRIVATE nnlap_measure nnlap_traces)

add_executable(bench-scheduling scheduling.cc)
target_link_libraries(bench-scheduling PRIVATE nnlap_executor nnlap_schedule nnlap_stats)

add_executable(bench-replay replay.cc)
target_link_libraries(bench-replay PRIVATE nnlap_candidates)
