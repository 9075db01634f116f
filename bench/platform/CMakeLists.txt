find_package(benchmark REQUIRED)

add_executable(platform_bench platform_bench.cpp)
target_link_libraries(platform_bench PRIVATE clocl_client clocl_vendor_registry benchmark::benchmark)
set_target_properties(platform_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
add_dependencies(platform_bench clocl)
