clocl_test(lowering_test SOURCES lowering_test.cpp LINK clocl_c_lowering)
