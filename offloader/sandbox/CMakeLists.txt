# Preloaded into users' programs, so it is plain C, and takes none of our sanitizers with it.
add_library(clocl_sandbox MODULE clocks.c file_calls.c lifetime.c overlay.c sampler.c)
set_target_properties(clocl_sandbox PROPERTIES OUTPUT_NAME clocl-sandbox C_VISIBILITY_PRESET hidden)
target_compile_definitions(clocl_sandbox PRIVATE _GNU_SOURCE)
target_compile_options(clocl_sandbox PRIVATE -U_FORTIFY_SOURCE -fno-sanitize=all -fno-delete-null-pointer-checks
                       -Wno-nonnull-compare)
target_link_options(clocl_sandbox PRIVATE -fno-sanitize=all)
target_link_libraries(clocl_sandbox PRIVATE clocl_conventions ${CMAKE_DL_LIBS})
install(TARGETS clocl_sandbox LIBRARY DESTINATION lib)
