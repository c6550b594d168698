# rekern::blas. Its symbols have no version, so that a reference to any BLAS's binds to them.

rekern_rust_object(rekern_blas_object
  PACKAGE rekern-blas
  EXPORTS "${PROJECT_SOURCE_DIR}/adapters/blas/exports.map")

rekern_library(rekern_blas SHARED rekern_blas_object)
set_target_properties(rekern_blas PROPERTIES EXPORT_NAME blas INSTALL_RPATH "$ORIGIN")
add_library(rekern::blas ALIAS rekern_blas)

target_link_libraries(rekern_blas PUBLIC rekern PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

install(TARGETS rekern_blas EXPORT rekern)
