# The plugin's dependencies, as the targets tp_fmt, tp_xxhash, tp_cereal and tp_json. `tensorpass_static_needs` lists
# the libraries that a user of the installed static library must also link.
set(TENSORPASS_HEADERS_FROM "" CACHE PATH
    "Compile fmt, xxHash, cereal and nlohmann-json in from this folder's headers, and link none of their libraries")

find_package(Threads REQUIRED)
foreach(name fmt xxhash cereal json)
  add_library(tp_${name} INTERFACE)
endforeach()
set(tensorpass_static_needs stdc++ m pthread ${CMAKE_DL_LIBS})

if(TENSORPASS_HEADERS_FROM)
  # They are copied out, since a cross compiler must not see the rest of /usr/include.
  set(headers fmt xxhash.h cereal nlohmann)
  list(TRANSFORM headers PREPEND ${TENSORPASS_HEADERS_FROM}/)
  file(COPY ${headers} DESTINATION ${PROJECT_BINARY_DIR}/dependencies)
  target_include_directories(tp_fmt SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/dependencies)
  target_compile_definitions(tp_fmt INTERFACE FMT_HEADER_ONLY XXH_INLINE_ALL)
else()
  find_package(PkgConfig REQUIRED)
  find_package(fmt REQUIRED)
  find_package(cereal REQUIRED)
  find_package(nlohmann_json REQUIRED)
  pkg_check_modules(tp_libxxhash REQUIRED IMPORTED_TARGET libxxhash)
  target_link_libraries(tp_fmt INTERFACE fmt::fmt)
  target_link_libraries(tp_xxhash INTERFACE PkgConfig::tp_libxxhash)
  target_link_libraries(tp_cereal INTERFACE cereal::cereal)
  target_link_libraries(tp_json INTERFACE nlohmann_json::nlohmann_json)
  list(PREPEND tensorpass_static_needs fmt xxhash)
endif()
