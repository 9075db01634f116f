clocl_test(launch_test SOURCES launch_test.cpp LINK clocl_launch)
