cmake_minimum_required(VERSION 3.18)
project(trainer LANGUAGES CXX)

find_package(rekern 1 CONFIG REQUIRED)

add_executable(trainer trainer.cpp)
set_target_properties(trainer PROPERTIES CXX_STANDARD 98 CXX_EXTENSIONS OFF)
target_compile_options(trainer PRIVATE -Wall -Wextra -Wpedantic -Werror)
target_link_libraries(trainer PRIVATE rekern::hostrt)
