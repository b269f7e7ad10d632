find_package(PkgConfig REQUIRED)
pkg_check_modules(tp_unicode REQUIRED IMPORTED_TARGET GLOBAL libpcre2-8>=10.40 libutf8proc)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.hpp)
tensorpass_check_includes("${sources}" "text")
add_library(tensorpass_text SHARED ${sources})
add_library(tensorpass::text ALIAS tensorpass_text)
target_include_directories(tensorpass_text PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tensorpass_text PUBLIC tensorpass PRIVATE tp_fmt tp_json PkgConfig::tp_unicode)
set_target_properties(tensorpass_text PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                      EXPORT_NAME text INSTALL_RPATH $ORIGIN)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  target_link_options(tensorpass_text PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/../exports.map)
endif()
