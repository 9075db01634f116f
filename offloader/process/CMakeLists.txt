clocl_library(clocl_process SOURCES files.cpp process.cpp LINK fmt::fmt Threads::Threads)
