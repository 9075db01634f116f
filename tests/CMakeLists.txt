find_package(GTest REQUIRED)
include(GoogleTest)

clocl_add_subdirectories()

# Tests of whole commands. Each file is one CTest test, so that they run side by side.
find_program(PYTEST_PROGRAM NAMES pytest-3 pytest REQUIRED)
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.py)
foreach(script ${scripts})
  add_test(NAME ${script} COMMAND ${PYTEST_PROGRAM} -q -rs -p no:cacheprovider ${script}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${script} PROPERTIES TIMEOUT 1800 COST 100
                       ENVIRONMENT "CLOCL_BUILD_DIR=${PROJECT_BINARY_DIR};PYTHONDONTWRITEBYTECODE=1")
endforeach()
