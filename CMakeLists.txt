cmake_minimum_required(VERSION 3.18...3.31)
project(rekern VERSION 1.2.0 LANGUAGES C
  DESCRIPTION "One tuned math core behind the C symbols of legacy frameworks")

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "rekern's CMake package is for Linux, and this build is for ${CMAKE_SYSTEM_NAME}. "
    "The Rust crate and its C API compile elsewhere with cargo; see docs/building.md")
endif()

include(GNUInstallDirs)

set(REKERN_BLAS embedded CACHE STRING "Where matrix products come from: embedded or system")
set_property(CACHE REKERN_BLAS PROPERTY STRINGS embedded system)
set(REKERN_RUST_TARGET "" CACHE STRING "Rust's target triple, for a cross build")
set(REKERN_CARGO_PROFILE release CACHE STRING "Cargo's profile: release, or dev for a quick build")
set(REKERN_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Cargo's build directory")
set(rekern_ADAPTER_DIR "${PROJECT_SOURCE_DIR}/adapters" CACHE INTERNAL "")

set(rekern_features tnet mats private-abi)
set(rekern_cargo_environment "")

find_package(Threads REQUIRED)
set(rekern_system_libraries Threads::Threads ${CMAKE_DL_LIBS} m)

include(cmake/SystemBlas.cmake)
include(cmake/Cuda.cmake)
include(cmake/RustObject.cmake)

rekern_rust_object(rekern_object
  PACKAGE rekern
  EXPORTS "${PROJECT_SOURCE_DIR}/cmake/rekern.map"
  FEATURES ${rekern_features}
  ENVIRONMENT ${rekern_cargo_environment})

rekern_library(rekern SHARED rekern_object)
rekern_library(rekern_static STATIC rekern_object)
set_target_properties(rekern_static PROPERTIES OUTPUT_NAME rekern EXPORT_NAME static)
add_library(rekern::rekern ALIAS rekern)
add_library(rekern::static ALIAS rekern_static)
# A plugin that holds the archive must stay loaded, as the shared library does.
target_link_options(rekern_static INTERFACE "LINKER:-z,nodelete")

foreach(library rekern rekern_static)
  target_link_libraries(${library} PRIVATE ${rekern_system_libraries})
  target_include_directories(${library} INTERFACE
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
endforeach()

include(cmake/Blas.cmake)
include(cmake/Hostrt.cmake)
include(cmake/Kaldi.cmake)
include(cmake/Run.cmake)
include(cmake/Install.cmake)
