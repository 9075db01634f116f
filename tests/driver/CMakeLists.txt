clocl_test(driver_test
  SOURCES check_test.cpp kernel_search_test.cpp options_test.cpp process_test.cpp report_test.cpp sandbox_test.cpp
          search_test.cpp
  LINK clocl_options clocl_report
  NEEDS clocl_sandbox)
