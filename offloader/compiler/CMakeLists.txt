clocl_library(clocl_compiler SOURCES candidate.cpp compiler.cpp part.cpp verdict.cpp LINK clocl_codegen clocl_process)
