cmake_minimum_required(VERSION 3.18)
project(rekern_examples LANGUAGES C)

find_package(rekern 1 CONFIG REQUIRED)

set(CMAKE_C_STANDARD 11)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

add_executable(hello hello.c)
target_link_libraries(hello PRIVATE rekern::rekern)

add_executable(next_byte next_byte.c support.c)
target_link_libraries(next_byte PRIVATE rekern::rekern m)

# With no file named, the demo reads the repository's own docs and licences.
get_filename_component(repository "${PROJECT_SOURCE_DIR}" DIRECTORY)
target_compile_definitions(next_byte PRIVATE "REPOSITORY=\"${repository}\"")

add_executable(cnn cnn.c support.c)
target_link_libraries(cnn PRIVATE rekern::rekern)

find_package(Threads REQUIRED)
add_executable(word_vectors word_vectors.c support.c)
target_link_libraries(word_vectors PRIVATE rekern::rekern Threads::Threads m)
