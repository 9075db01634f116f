find_package(GTest REQUIRED)
include(GoogleTest)

clocl_add_subdirectories()
