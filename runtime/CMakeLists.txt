clocl_library(clocl_query SOURCES query/lexer.cpp query/query.cpp LINK clocl_devices)

clocl_library(clocl_runtime
  SOURCES binary.cpp binary_cache.cpp command.cpp device.cpp device_info.cpp event.cpp image_layout.cpp kernel.cpp
          kernel_instance.cpp lane.cpp memory.cpp platform.cpp program.cpp queue.cpp residency.cpp settings.cpp
          storage.cpp trace.cpp workers.cpp
  LINK clocl_devices clocl_query clocl_scheduler)
