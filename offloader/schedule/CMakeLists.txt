clocl_library(clocl_schedule
  SOURCES band.cpp cost.cpp locality.cpp mapping.cpp polyhedra.cpp promotion.cpp reschedule.cpp
          rounding.cpp shape.cpp
          teams.cpp variants.cpp
  LINK clocl_analysis clocl_restructure)
