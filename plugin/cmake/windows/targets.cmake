# What a library or a program needs on Windows. On other systems, these functions do nothing.

if(MINGW)
  # Each file then holds the compiler's runtime libraries, and needs no DLL of theirs.
  add_link_options(-static)
  if(TENSORPASS_TOOLS OR TENSORPASS_EXAMPLES)
    enable_language(RC)
  endif()
elseif(MSVC)
  add_compile_options(/utf-8 /bigobj /Zc:__cplusplus /Zc:preprocessor)
endif()
if(WIN32)
  add_compile_definitions(NOMINMAX _CRT_SECURE_NO_WARNINGS)
endif()

# tensorpass_export(TARGET HEADER...): makes a DLL export the functions that the headers declare. They are listed in a
# file and not marked in the objects, which a static library may share.
function(tensorpass_export target)
  if(NOT WIN32)
    return()
  endif()
  set(exports "EXPORTS\n")
  foreach(header IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
    file(READ ${header} text)
    string(REGEX MATCHALL "\nTP_API [a-z0-9_]+ tp_[a-z_]+" functions "${text}")
    list(TRANSFORM functions REPLACE ".* (.*)" "\\1\n")
    string(APPEND exports ${functions})
  endforeach()
  set(definition ${CMAKE_CURRENT_BINARY_DIR}/${target}.def)
  file(CONFIGURE OUTPUT ${definition} CONTENT "${exports}")
  target_sources(${target} PRIVATE ${definition})
  set_target_properties(${target} PROPERTIES PREFIX lib)

  # Microsoft's linker wants an import library in its own format, which LLVM can write.
  find_program(LLVM_DLLTOOL llvm-dlltool)
  if(MINGW AND LLVM_DLLTOOL AND TENSORPASS_INSTALL)
    add_custom_command(TARGET ${target} POST_BUILD VERBATIM
                       COMMAND ${LLVM_DLLTOOL} -m i386:x86-64 -d ${definition} -D $<TARGET_FILE_NAME:${target}> -l ${target}.lib)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${target}.lib TYPE LIB)
  endif()
endfunction()

# tensorpass_program(TARGET...): gives each program UTF-8 arguments and paths, a laptop's faster GPU, and as much stack
# as it has on Linux.
function(tensorpass_program)
  if(NOT WIN32)
    return()
  endif()
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  set_source_files_properties(${here}/faster_gpu.c PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
  foreach(target IN LISTS ARGN)
    # The linker writes an import library for a program with exports. That of tensorpass.exe must not replace the DLL's.
    set_target_properties(${target} PROPERTIES ARCHIVE_OUTPUT_NAME ${target}_exports)
    if(MSVC)
      target_sources(${target} PRIVATE ${here}/faster_gpu.c ${here}/program.manifest)
      target_link_options(${target} PRIVATE /STACK:8388608)
    else()
      target_sources(${target} PRIVATE ${here}/faster_gpu.c ${here}/program.rc)
      target_link_options(${target} PRIVATE LINKER:--stack,8388608)
    endif()
  endforeach()
endfunction()
