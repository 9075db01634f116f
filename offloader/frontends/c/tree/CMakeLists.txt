clocl_library(clocl_c_tree SOURCES c_tree.cpp nodes.cpp overlap.cpp thread_state.cpp
              LINK clocl_c_lowering clocl_syntax_tree)
clocl_use_clang(clocl_c_tree)
