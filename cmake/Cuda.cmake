# Applies REKERN_CUDA. CMake only finds nvcc; build.rs runs it.

set(REKERN_CUDA AUTO CACHE STRING "Embed CUDA kernels: AUTO (if nvcc is found), ON or OFF")
set_property(CACHE REKERN_CUDA PROPERTY STRINGS AUTO ON OFF)

# Sets `nvcc` to a usable compiler, or `reason` to why there is none.
function(rekern_find_nvcc nvcc reason)
  set(names nvcc)
  if(CMAKE_CUDA_COMPILER)
    set(names "${CMAKE_CUDA_COMPILER}")
  elseif(NOT "$ENV{CUDACXX}" STREQUAL "")
    set(names "$ENV{CUDACXX}")
  endif()
  find_program(rekern_nvcc_path NAMES "${names}"
    HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_PATH
    PATHS /usr/local/cuda PATH_SUFFIXES bin)
  set(path "${rekern_nvcc_path}")
  # Not cached, so that a change to any of those variables counts.
  unset(rekern_nvcc_path CACHE)
  if(NOT path)
    set(${reason} "${names} was not found" PARENT_SCOPE)
    return()
  endif()
  execute_process(COMMAND "${path}" --version OUTPUT_VARIABLE banner ERROR_QUIET)
  if(banner MATCHES "release ([0-9]+)" AND CMAKE_MATCH_1 GREATER_EQUAL 12)
    set(${nvcc} "${path}" PARENT_SCOPE)
  else()
    set(${reason} "${path} is not nvcc 12 or later" PARENT_SCOPE)
  endif()
endfunction()

set(rekern_nvcc "")
set(rekern_no_nvcc "REKERN_CUDA is ${REKERN_CUDA}")
string(TOUPPER "${REKERN_CUDA}" rekern_cuda)
if(NOT rekern_cuda MATCHES "^(AUTO|ON|OFF|TRUE|FALSE|YES|NO|1|0)$")
  message(FATAL_ERROR "REKERN_CUDA is '${REKERN_CUDA}'; expected AUTO, ON or OFF")
elseif(rekern_cuda)
  rekern_find_nvcc(rekern_nvcc rekern_no_nvcc)
endif()

if(rekern_nvcc)
  message(STATUS "rekern: CUDA kernels by ${rekern_nvcc}")
elseif(rekern_cuda AND NOT rekern_cuda STREQUAL "AUTO")
  message(FATAL_ERROR
    "REKERN_CUDA is ON, but ${rekern_no_nvcc}; set CMAKE_CUDA_COMPILER or CUDAToolkit_ROOT")
else()
  message(STATUS "rekern: a host-only build, without CUDA kernels: ${rekern_no_nvcc}")
endif()

# A host-only build has the feature too: it must know a device pointer to refuse it.
list(APPEND rekern_features cuda)
list(APPEND rekern_cargo_environment "REKERN_NVCC=${rekern_nvcc}")
if(CMAKE_CUDA_ARCHITECTURES)
  string(REPLACE ";" "," rekern_architectures "${CMAKE_CUDA_ARCHITECTURES}")
  list(APPEND rekern_cargo_environment "CUDAARCHS=${rekern_architectures}")
endif()
if(CMAKE_CUDA_HOST_COMPILER)
  list(APPEND rekern_cargo_environment "CUDAHOSTCXX=${CMAKE_CUDA_HOST_COMPILER}")
endif()
