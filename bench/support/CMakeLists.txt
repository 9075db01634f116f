find_package(benchmark REQUIRED)

add_executable(support_bench support_bench.cpp ${PROJECT_SOURCE_DIR}/tests/support/nests.cpp)
target_link_libraries(support_bench PRIVATE clocl_heap clocl_launch clocl_client benchmark::benchmark)
set_target_properties(support_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
add_dependencies(support_bench clocl)
