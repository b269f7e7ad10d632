# The plugin's dependencies, as the targets tp_fmt, tp_xxhash, tp_cereal and tp_json. All are compiled in from their
# headers, so the plugin needs only the C and C++ runtimes, which `tensorpass_static_needs` lists.
set(TENSORPASS_HEADERS_FROM "" CACHE PATH
    "Take the headers of fmt, xxHash, cereal and nlohmann-json from this folder, and look for none of their packages")

find_package(Threads REQUIRED)
if(NOT MSVC)
  set(tensorpass_static_needs stdc++ m pthread ${CMAKE_DL_LIBS})
endif()

add_library(tp_fmt STATIC ${CMAKE_CURRENT_LIST_DIR}/fmt.cpp)
foreach(name xxhash cereal json)
  add_library(tp_${name} INTERFACE)
endforeach()
target_compile_definitions(tp_xxhash INTERFACE XXH_INLINE_ALL)
# With -Og, GCC cannot inline what xxHash insists on.
target_compile_definitions(tp_xxhash INTERFACE $<$<NOT:$<CONFIG:Release,RelWithDebInfo>>:XXH_NO_INLINE_HINTS=1>)

if(TENSORPASS_HEADERS_FROM)
  # They are copied out, since a cross compiler must not see the rest of /usr/include.
  set(headers fmt xxhash.h cereal nlohmann)
  list(TRANSFORM headers PREPEND ${TENSORPASS_HEADERS_FROM}/)
  file(COPY ${headers} DESTINATION ${PROJECT_BINARY_DIR}/dependencies)
  target_include_directories(tp_fmt SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/dependencies)
else()
  find_package(PkgConfig REQUIRED)
  find_package(fmt REQUIRED)
  find_package(cereal REQUIRED)
  find_package(nlohmann_json REQUIRED)
  pkg_check_modules(tp_libxxhash REQUIRED libxxhash)
  get_target_property(fmt_headers fmt::fmt INTERFACE_INCLUDE_DIRECTORIES)
  target_include_directories(tp_fmt SYSTEM PUBLIC ${fmt_headers})
  target_include_directories(tp_xxhash SYSTEM INTERFACE ${tp_libxxhash_INCLUDE_DIRS})
  target_link_libraries(tp_cereal INTERFACE cereal::cereal)
  target_link_libraries(tp_json INTERFACE nlohmann_json::nlohmann_json)
endif()
