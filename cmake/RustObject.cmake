# Turns a Rust package into C libraries that define nothing but its public names.
#
# Cargo's own outputs will not do. A cdylib ignores a version script, and a staticlib defines hundreds
# of globals, which collide with a second Rust archive and replace the program's own `sqrt`.

find_program(REKERN_CARGO cargo HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin")
if(NOT REKERN_CARGO)
  message(FATAL_ERROR "rekern is written in Rust, and cargo was not found; see https://rustup.rs")
endif()

# Cargo would take the first rustc on PATH, which may belong to another toolchain.
get_filename_component(rekern_rust_bin "${REKERN_CARGO}" DIRECTORY)
if(EXISTS "${rekern_rust_bin}/rustc" AND NOT DEFINED ENV{RUSTC})
  set(rekern_rustc "RUSTC=${rekern_rust_bin}/rustc")
endif()

# Cargo is always told the target, so that no default of the user's changes it, or moves the archive.
if(REKERN_RUST_TARGET)
  set(rekern_rust_target "${REKERN_RUST_TARGET}")
elseif(CMAKE_CROSSCOMPILING)
  set(rekern_rust_target "${CMAKE_SYSTEM_PROCESSOR}-unknown-linux-gnu")
else()
  execute_process(COMMAND "${REKERN_CARGO}" --version --verbose OUTPUT_VARIABLE rekern_banner
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  if(NOT rekern_banner MATCHES "host: ([^\n]+)")
    message(FATAL_ERROR "${REKERN_CARGO} does not run; is a Rust toolchain installed?")
  endif()
  set(rekern_rust_target "${CMAKE_MATCH_1}")
endif()

# The prelink needs GNU's ld, whichever linker then makes the libraries.
execute_process(COMMAND "${CMAKE_LINKER}" --version OUTPUT_VARIABLE rekern_banner ERROR_QUIET)
if(rekern_banner MATCHES "^GNU ld")
  set(rekern_gnu_ld "${CMAKE_LINKER}")
else()
  find_program(rekern_gnu_ld NAMES "${CMAKE_SYSTEM_PROCESSOR}-linux-gnu-ld.bfd" ld.bfd)
  if(NOT rekern_gnu_ld)
    message(FATAL_ERROR "rekern needs GNU's ld.bfd for one step of its build; install binutils")
  endif()
endif()

# Adds a target that builds PACKAGE into one object. EXPORTS is a version script.
function(rekern_rust_object target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PACKAGE;EXPORTS" "FEATURES;ENVIRONMENT")
  set(object "${PROJECT_BINARY_DIR}/${target}.o")
  string(REPLACE "-" "_" crate "${arg_PACKAGE}")
  string(REPLACE ";" "," features "${arg_FEATURES}")
  string(REGEX REPLACE "^dev$" debug profile_dir "${REKERN_CARGO_PROFILE}")
  # It always runs: cargo knows best what is out of date.
  add_custom_target(${target}
    COMMAND "${CMAKE_COMMAND}" -E env ${rekern_rustc} ${arg_ENVIRONMENT}
      "${REKERN_CARGO}" rustc "--profile=${REKERN_CARGO_PROFILE}" --locked --lib --crate-type=staticlib
      "--package=${arg_PACKAGE}" "--features=${features}"
      "--target=${rekern_rust_target}" "--target-dir=${REKERN_CARGO_TARGET_DIR}"
      # This mangling keeps generic arguments, which tell a profile the formula and the type.
      -- -Csymbol-mangling-version=v0
    COMMAND "${CMAKE_COMMAND}"
      "-DARCHIVE=${REKERN_CARGO_TARGET_DIR}/${rekern_rust_target}/${profile_dir}/lib${crate}.a"
      "-DOBJECT=${object}" "-DEXPORTS=${arg_EXPORTS}"
      "-DLD=${rekern_gnu_ld}" "-DNM=${CMAKE_NM}" "-DOBJCOPY=${CMAKE_OBJCOPY}"
      -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Prelink.cmake"
    BYPRODUCTS "${object}"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    USES_TERMINAL VERBATIM)
  set_target_properties(${target} PROPERTIES REKERN_OBJECT "${object}" REKERN_EXPORTS "${arg_EXPORTS}")
endfunction()

# Adds a SHARED or STATIC library made of such an object.
function(rekern_library name kind object_target)
  get_target_property(object ${object_target} REKERN_OBJECT)
  get_target_property(exports ${object_target} REKERN_EXPORTS)
  add_library(${name} ${kind} "${object}")
  add_dependencies(${name} ${object_target})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  if(kind STREQUAL "SHARED")
    set_target_properties(${name} PROPERTIES
      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS "${exports}")
    # nodelete: sleeping workers and fork hooks point into the library, so dlclose must not unmap it.
    # The first libgcc_s in a process serves all of it, and a preloaded library's may be too old.
    target_link_options(${name} PRIVATE -static-libgcc
      "LINKER:--version-script=${exports}" "LINKER:--gc-sections,-z,defs,-z,nodelete")
  endif()
endfunction()
