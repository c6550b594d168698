# rekern::hostrt. Its symbols and headers have NVIDIA's names, so both stay apart from rekern's own.

rekern_rust_object(rekern_hostrt_object
  PACKAGE rekern-hostrt
  EXPORTS "${PROJECT_SOURCE_DIR}/adapters/hostrt/exports.map")

rekern_library(rekern_hostrt SHARED rekern_hostrt_object)
set_target_properties(rekern_hostrt PROPERTIES EXPORT_NAME hostrt INSTALL_RPATH "$ORIGIN")
add_library(rekern::hostrt ALIAS rekern_hostrt)

target_link_libraries(rekern_hostrt PUBLIC rekern PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(rekern_hostrt INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/adapters/hostrt/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/rekern-hostrt>")

install(TARGETS rekern_hostrt EXPORT rekern)
install(DIRECTORY adapters/hostrt/include/ DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/rekern-hostrt")
