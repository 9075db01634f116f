clocl_library(clocl_scheduler SOURCES directory.cpp eviction.cpp)
