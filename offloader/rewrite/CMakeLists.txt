pkg_check_modules(XSLT REQUIRED IMPORTED_TARGET GLOBAL libexslt libxslt libxml-2.0)

clocl_library(clocl_rewrite
  SOURCES barriers.cpp dependences.cpp document.cpp functions.cpp layout.cpp legality.cpp line_writer.cpp lines.cpp
          loops.cpp printer.cpp rewrite.cpp selection.cpp sharing.cpp stylesheet.cpp xml.cpp
  LINK clocl_analysis clocl_c_tree clocl_fortran_tree clocl_client nlohmann_json::nlohmann_json PkgConfig::XSLT)

file(GLOB recipes CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} recipes/*.xsl)
foreach(recipe ${recipes})
  configure_file(${recipe} ${PROJECT_BINARY_DIR}/share/clocl/${recipe} COPYONLY)
endforeach()
install(FILES ${recipes} DESTINATION share/clocl/recipes)
