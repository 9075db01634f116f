clocl_library(clocl_c_host
  SOURCES announce.cpp build_recipe.cpp call_graph.cpp collect_calls.cpp collect_expressions.cpp facts.cpp
          footprint.cpp host_program.cpp insertions.cpp instrument.cpp launch_text.cpp library.cpp notices.cpp
          place.cpp roles.cpp source_tree.cpp symbols.cpp
  LINK clocl_c_lowering)
clocl_use_clang(clocl_c_host)

configure_file(include/clocl/patched.h ${PROJECT_BINARY_DIR}/include/clocl/patched.h COPYONLY)
install(FILES include/clocl/patched.h DESTINATION include/clocl)
