add_subdirectory(c)

clocl_library(clocl_frontends SOURCES frontend.cpp LINK clocl_ir clocl_c_lowering)
