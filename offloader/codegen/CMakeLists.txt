clocl_library(clocl_codegen
  SOURCES accumulators.cpp array_views.cpp formulas.cpp jam.cpp kernel.cpp library.cpp printer.cpp resources.cpp
          rewrites.cpp routine.cpp speculation.cpp staging.cpp subtotals.cpp syntax.cpp team.cpp traversal.cpp
  LINK clocl_schedule clocl_launch)
