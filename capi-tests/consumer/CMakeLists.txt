# A user's project. FROM says how it gets rekern, and WHERE from where.
cmake_minimum_required(VERSION 3.18)
project(consumer LANGUAGES C)

if(FROM STREQUAL "subdirectory")
  add_subdirectory("${WHERE}" rekern)
elseif(FROM STREQUAL "git")
  include(FetchContent)
  FetchContent_Declare(rekern GIT_REPOSITORY "${WHERE}" GIT_TAG "${COMMIT}")
  FetchContent_MakeAvailable(rekern)
else()
  find_package(rekern 1 CONFIG REQUIRED PATHS "${WHERE}")
endif()

if(NOT EXISTS "${rekern_ADAPTER_DIR}/paddle/MatrixBitCode.cpp")
  message(FATAL_ERROR "no adapters in '${rekern_ADAPTER_DIR}'")
endif()

foreach(library rekern static)
  add_executable(with_${library} hello.c)
  target_link_libraries(with_${library} PRIVATE rekern::${library})
endforeach()

add_executable(with_blas outer.c)
target_link_libraries(with_blas PRIVATE rekern::blas)

# A plugin that holds the archive. Unloading it would take the code from under rekern's threads.
add_library(plugin MODULE hello.c)
target_link_libraries(plugin PRIVATE rekern::static)
