clocl_command(clocl-run SOURCES main.cpp LINK clocl_client clocl_vendor_registry)
add_dependencies(clocl-run clocl)
