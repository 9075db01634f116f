clocl_command(clocl-offload SOURCES main.cpp LINK clocl_driver)
add_dependencies(clocl-offload clocl clocl-info clocl_offload clocl_heap clocl_sandbox)
