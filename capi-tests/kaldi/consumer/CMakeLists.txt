# A caller of Kaldi's symbols, with TNet's libraries before and after them.
cmake_minimum_required(VERSION 3.18)
project(kaldi_caller LANGUAGES C)

find_package(rekern 1 CONFIG REQUIRED)

foreach(other rekern static hostrt)
  add_executable(after_${other} caller.c)
  target_link_libraries(after_${other} PRIVATE rekern::${other} rekern::kaldi)
  add_executable(before_${other} caller.c)
  target_link_libraries(before_${other} PRIVATE rekern::kaldi rekern::${other})
endforeach()
