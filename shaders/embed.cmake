# Script: writes the C++ file OUTPUT, which holds the text of FILES.
set(text "#include \"shaders/shaders.hpp\"\n\nstd::string_view tp::shaders::source(std::string_view name) {\n")
foreach(path IN LISTS FILES)
  get_filename_component(name ${path} NAME)
  file(READ ${path} glsl)
  string(APPEND text "    if (name == \"${name}\") return R\"glsl(${glsl})glsl\";\n")
endforeach()
file(WRITE ${OUTPUT} "${text}    return {};\n}\n")
