clocl_test(launch_test SOURCES amendment_test.cpp launch_test.cpp LINK clocl_launch)
