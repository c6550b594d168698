# The installed package. Every path in it is relative, so it still works after a move.

include(CMakePackageConfigHelpers)

set(rekern_config_dir "${CMAKE_INSTALL_LIBDIR}/cmake/rekern")
set(rekern_adapter_dir "${CMAKE_INSTALL_DATADIR}/rekern/adapters")

install(TARGETS rekern rekern_static EXPORT rekern)
install(DIRECTORY include/rekern TYPE INCLUDE)
install(DIRECTORY adapters/paddle adapters/thinc DESTINATION "${rekern_adapter_dir}"
  PATTERN compile_flags.txt EXCLUDE)

# Thinc 8's file defines weight_t itself, and Cython cannot ask whether a typedefs.pxd exists.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS adapters/thinc/linalg.pxd)
file(READ adapters/thinc/linalg.pxd rekern_linalg)
string(REPLACE "from .typedefs cimport weight_t" "ctypedef float weight_t" rekern_linalg "${rekern_linalg}")
file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/linalg.pxd" CONTENT "${rekern_linalg}")
install(FILES "${PROJECT_BINARY_DIR}/linalg.pxd" DESTINATION "${rekern_adapter_dir}/thinc/backends")

install(FILES LICENSE-APACHE LICENSE-MIT DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/rekern")

install(EXPORT rekern NAMESPACE rekern:: FILE rekern-targets.cmake DESTINATION "${rekern_config_dir}")
configure_package_config_file(cmake/rekern-config.cmake.in rekern-config.cmake
  INSTALL_DESTINATION "${rekern_config_dir}" PATH_VARS rekern_adapter_dir)
write_basic_package_version_file(rekern-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/rekern-config.cmake" "${PROJECT_BINARY_DIR}/rekern-config-version.cmake"
  DESTINATION "${rekern_config_dir}")

foreach(dir LIBDIR INCLUDEDIR DATADIR)
  file(RELATIVE_PATH pc_${dir} "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_${dir}}")
endforeach()
if(REKERN_BLAS STREQUAL "system")
  list(JOIN BLAS_LIBRARIES " " pc_blas)
endif()
foreach(name rekern rekern-blas rekern-hostrt rekern-kaldi)
  configure_file(cmake/${name}.pc.in ${name}.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/${name}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endforeach()
