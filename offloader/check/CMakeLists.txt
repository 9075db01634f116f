clocl_library(clocl_check SOURCES binary.cpp fields.cpp metric.cpp results.cpp text.cpp LINK clocl_process)
