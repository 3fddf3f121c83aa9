cmake_minimum_required(VERSION 3.16)
project(run_plan C)

find_package(nnlap 0.1 REQUIRED)
add_executable(run_plan run_plan.c)
target_link_libraries(run_plan PRIVATE nnlap::nnlap)
