find_library(OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)

add_library(fake_driver MODULE fake_driver.cpp)
target_link_libraries(fake_driver PRIVATE clocl_conventions)
target_compile_definitions(fake_driver PRIVATE CL_USE_DEPRECATED_OPENCL_1_1_APIS)
target_compile_options(fake_driver PRIVATE -O0)
set_target_properties(fake_driver PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/lib)

clocl_test(planning_test SOURCES query_test.cpp scheduler_test.cpp LINK clocl_query clocl_scheduler)

clocl_test(platform_test
  SOURCES harness.cpp api_test.cpp coherence_test.cpp command_test.cpp discovery_test.cpp event_test.cpp
          header_test.cpp program_test.cpp random_graph_test.cpp
  LINK clocl_vendor_registry OpenCL::OpenCL nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS}
  NEEDS clocl fake_driver)
target_compile_definitions(platform_test PRIVATE CL_USE_DEPRECATED_OPENCL_1_2_APIS
                           OCLGRIND_ICD="$<$<BOOL:${OCLGRIND_ICD}>:${OCLGRIND_ICD}>")
