# rekern::kaldi, and the stand-ins for NVIDIA's libraries that `rekern-run kaldi` gives Kaldi.

rekern_rust_object(rekern_kaldi_object
  PACKAGE rekern-kaldi
  EXPORTS "${PROJECT_SOURCE_DIR}/adapters/kaldi/exports.map")

rekern_library(rekern_kaldi SHARED rekern_kaldi_object)
set_target_properties(rekern_kaldi PROPERTIES EXPORT_NAME kaldi INSTALL_RPATH "$ORIGIN")
add_library(rekern::kaldi ALIAS rekern_kaldi)

target_link_libraries(rekern_kaldi PUBLIC rekern PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# librekern has these names too, with TNet's signatures. A program's references are renamed to
# aliases that only this library has, so no order of libraries can bind them wrongly.
set(rekern_kaldi_wraps "")
foreach(operation sigmoid diff_sigmoid softmax_reduce)
  foreach(symbol cudaF_${operation} cudaD_${operation})
    target_link_options(rekern_kaldi
      PRIVATE "LINKER:--defsym=__wrap_${symbol}=${symbol}" INTERFACE "LINKER:--wrap=${symbol}")
    string(APPEND rekern_kaldi_wraps ",--wrap=${symbol}")
  endforeach()
endforeach()

install(TARGETS rekern_kaldi EXPORT rekern)

# Each has the soname and the symbol version of one of NVIDIA's libraries, so the loader looks no
# further for it. The calls themselves bind to hostrt. The folder is on no search path.
set(rekern_stand_ins "")
foreach(soname cudart.so.12 cublas.so.12 cublasLt.so.12 cufft.so.11 curand.so.10 cusolver.so.11
    cusparse.so.12 nvtx3interop.so.1 nvToolsExt.so.1 cuda.so.1)
  string(REGEX REPLACE "\\..*" "" name "${soname}")
  set(target rekern_stand_in_${name})
  set(script "${PROJECT_BINARY_DIR}/stand-ins/${name}.map")
  file(CONFIGURE OUTPUT "${script}" CONTENT "lib${soname} { global: cu*; nvtx*; local: *; };\n")
  add_library(${target} MODULE "${PROJECT_SOURCE_DIR}/adapters/kaldi/stand_in.c")
  target_compile_definitions(${target} PRIVATE REKERN_STANDS_IN_FOR_${name})
  target_link_options(${target} PRIVATE "LINKER:--version-script=${script},-soname,lib${soname}")
  target_link_libraries(${target} PRIVATE -Wl,--push-state,--no-as-needed rekern_hostrt -Wl,--pop-state)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME "${soname}" SUFFIX "" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/stand-ins"
    INSTALL_RPATH "$ORIGIN/../..")
  install(TARGETS ${target} DESTINATION "${CMAKE_INSTALL_LIBDIR}/rekern/stand-ins")
  string(APPEND rekern_stand_ins " lib${soname}")
endforeach()

add_library(rekern_audit MODULE "${PROJECT_SOURCE_DIR}/adapters/kaldi/audit.c")
string(REGEX REPLACE " ([^ ]+)" "\"\\1\"," rekern_stand_in_names "${rekern_stand_ins}")
target_compile_definitions(rekern_audit PRIVATE "REKERN_STAND_INS=${rekern_stand_in_names}")
target_compile_options(rekern_audit PRIVATE -O2 -ffreestanding -fno-stack-protector -fno-sanitize=all)
target_link_options(rekern_audit PRIVATE -nostdlib "LINKER:-z,defs")
set_target_properties(rekern_audit PROPERTIES PREFIX "" OUTPUT_NAME audit)
install(TARGETS rekern_audit DESTINATION "${CMAKE_INSTALL_LIBDIR}/rekern")

add_library(rekern_static_kaldi MODULE "${PROJECT_SOURCE_DIR}/adapters/kaldi/static_kaldi.c")
target_link_libraries(rekern_static_kaldi PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(rekern_static_kaldi PROPERTIES PREFIX "" OUTPUT_NAME static_kaldi)
install(TARGETS rekern_static_kaldi DESTINATION "${CMAKE_INSTALL_LIBDIR}/rekern")
