find_library(FLANG_PARSER_LIBRARY FortranParser PATHS ${llvm_prefix}/lib NO_DEFAULT_PATH REQUIRED)
find_library(FLANG_COMMON_LIBRARY FortranCommon PATHS ${llvm_prefix}/lib NO_DEFAULT_PATH REQUIRED)

# Flang's headers are C++17. Optimising the walk over its tree would take minutes, and gain nothing.
clocl_library(clocl_flang SOURCES parse_tree.cpp LINK ${FLANG_PARSER_LIBRARY} ${FLANG_COMMON_LIBRARY} ${CLOCL_LLVM_LIBRARY})
set_target_properties(clocl_flang PROPERTIES CXX_STANDARD 17)
target_include_directories(clocl_flang SYSTEM PRIVATE ${llvm_prefix}/include)
target_compile_options(clocl_flang PRIVATE -O0)

clocl_library(clocl_fortran_tree
  SOURCES fortran_tree.cpp intrinsics.cpp later_reads.cpp lowering.cpp nodes.cpp places.cpp scopes.cpp syntax.cpp
          thread_state.cpp
  LINK clocl_flang clocl_ir clocl_process clocl_syntax_tree fmt::fmt)
