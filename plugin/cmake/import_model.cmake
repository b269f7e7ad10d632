# tensorpass_import_model(TARGET MODEL.onnx [OUTPUT FILE.tpass] [OPTIONS FLAG...] [DEPENDS FILE...])
#
# Imports the model before TARGET is built, and again when the model, the options, a file in DEPENDS (such as external
# data) or the importer changes. MODEL and DEPENDS are relative to the current source folder, and OUTPUT to the current
# build folder; by default it is the model's name with .tpass. OPTIONS go to `tensorpass import`, which runs in the
# current source folder. The importer is TENSORPASS_PROGRAM if that is set, and otherwise tensorpass::cli.
function(tensorpass_import_model target model)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "OUTPUT" "OPTIONS;DEPENDS")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "tensorpass_import_model: '${arg_UNPARSED_ARGUMENTS}' must follow OUTPUT, OPTIONS or DEPENDS")
  endif()
  if(TENSORPASS_PROGRAM)
    set(program "${TENSORPASS_PROGRAM}")
  elseif(TARGET tensorpass::cli)
    set(program "$<TARGET_FILE:tensorpass::cli>")
  else()
    message(FATAL_ERROR "tensorpass_import_model: this Tensorpass has no importer. Build it with TENSORPASS_TOOLS=ON, "
                        "or set TENSORPASS_PROGRAM to the full path of a `tensorpass` program that runs on this machine.")
  endif()

  get_filename_component(model "${model}" ABSOLUTE)
  get_filename_component(name "${model}" NAME_WLE)
  if(NOT arg_OUTPUT)
    set(arg_OUTPUT "${name}.tpass")
  endif()
  get_filename_component(asset "${arg_OUTPUT}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  get_filename_component(folder "${asset}" DIRECTORY)
  add_custom_command(
    OUTPUT "${asset}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
    COMMAND "${program}" import "${model}" -o "${asset}" ${arg_OPTIONS}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    DEPENDS "${program}" "${model}" ${arg_DEPENDS}
    COMMENT "Importing ${name}"
    VERBATIM)
  # A target of its own lets TARGET be in another folder. File names need not be valid as its name.
  string(MD5 hash "${asset}")
  add_custom_target(tensorpass_import_${hash} DEPENDS "${asset}")
  add_dependencies(${target} tensorpass_import_${hash})
endfunction()
