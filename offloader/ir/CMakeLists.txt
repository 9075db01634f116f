clocl_library(clocl_ir SOURCES build.cpp intrinsics.cpp print.cpp walk.cpp LINK fmt::fmt)
