# Links ARCHIVE into OBJECT, leaving global only the names that the version script EXPORTS matches.

cmake_minimum_required(VERSION 3.18)

function(run)
  execute_process(COMMAND ${ARGV} RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE errors)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${ARGV0} failed (${status}): ${errors}")
  endif()
  set(output "${output}" PARENT_SCOPE)
endfunction()

file(SHA1 "${ARCHIVE}" archive_hash)
file(SHA1 "${EXPORTS}" exports_hash)
set(stamp "${OBJECT}.inputs")
if(EXISTS "${OBJECT}" AND EXISTS "${stamp}")
  file(READ "${stamp}" last_inputs)
  if(last_inputs STREQUAL "${archive_hash}${exports_hash}")
    return()
  endif()
endif()

file(READ "${EXPORTS}" script)
string(REPLACE ";" "," script "${script}")
string(REGEX MATCHALL "[A-Za-z_][A-Za-z0-9_*]*," patterns "${script}")
string(REPLACE "," "" patterns "${patterns}")
string(REPLACE "*" "[A-Za-z0-9_]*" patterns "${patterns}")
string(REPLACE ";" "|" patterns "${patterns}")

# Without the embedded bitcode, no linker plug-in of another LLVM version tries to read the archive.
set(work "${OBJECT}.work")
file(MAKE_DIRECTORY "${work}")
run("${OBJCOPY}" --strip-debug -R .llvmbc -R .llvmcmd "${ARCHIVE}" "${work}/native.a")
run("${NM}" --defined-only --extern-only "${work}/native.a")
string(REGEX MATCHALL " [TDRB] (${patterns})\n" names "${output}")
list(TRANSFORM names REPLACE " . (.*)\n" "\\1")
list(JOIN names "\n" lines)
file(WRITE "${work}/names" "${lines}\n")

list(TRANSFORM names PREPEND "--undefined=")
run("${LD}" -r --force-group-allocation --gc-sections ${names} "${work}/native.a" -o "${work}/linked.o")

# What only dropped code referred to stays listed, and no longer as weak. That would make another Rust
# archive in the same program insist on functions that an older C library lacks.
run("${NM}" --undefined-only "${work}/linked.o")
string(REGEX REPLACE " +[A-Za-z] " "" undefined "${output}")
file(WRITE "${work}/undefined" "${undefined}")
run("${OBJCOPY}" "--keep-global-symbols=${work}/names" "--strip-unneeded-symbols=${work}/undefined"
  "${work}/linked.o" "${OBJECT}")
file(REMOVE_RECURSE "${work}")
file(WRITE "${stamp}" "${archive_hash}${exports_hash}")
