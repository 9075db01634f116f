clocl_library(clocl_launch SOURCES amendment.cpp formula.cpp json.cpp validate.cpp)
target_link_libraries(clocl_launch PRIVATE nlohmann_json::nlohmann_json)
