clocl_library(clocl_client SOURCES connection.cpp LINK ${CMAKE_DL_LIBS})
