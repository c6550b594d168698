# rekern-run, and the program behind its --report.

rekern_rust_object(rekern_report_object
  PACKAGE rekern-report
  EXPORTS "${PROJECT_SOURCE_DIR}/adapters/run/exports.map")

get_target_property(object rekern_report_object REKERN_OBJECT)
add_executable(rekern_report "${object}")
add_dependencies(rekern_report rekern_report_object)
set_target_properties(rekern_report PROPERTIES LINKER_LANGUAGE C OUTPUT_NAME report)
target_link_options(rekern_report PRIVATE "LINKER:--gc-sections")
target_link_libraries(rekern_report PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
install(TARGETS rekern_report DESTINATION "${CMAKE_INSTALL_LIBDIR}/rekern")

# An empty folder for each value that glibc may give $PLATFORM. The script says why.
if(rekern_rust_target MATCHES "^x86_64")
  set(run_PLATFORM x86_64)
  set(rekern_other_platforms haswell xeon_phi)
elseif(rekern_rust_target MATCHES "^aarch64")
  set(run_PLATFORM aarch64)
endif()
foreach(platform IN LISTS run_PLATFORM rekern_other_platforms)
  install(DIRECTORY DESTINATION "${CMAKE_INSTALL_LIBDIR}/rekern/platforms/${platform}")
endforeach()

file(RELATIVE_PATH run_LIBDIR "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
configure_file(adapters/run/rekern-run.in rekern-run @ONLY)
install(PROGRAMS "${PROJECT_BINARY_DIR}/rekern-run" TYPE BIN)
