add_subdirectory(c)

clocl_library(clocl_frontends SOURCES frontend.cpp c/c_program.cpp LINK clocl_ir clocl_c_host)
