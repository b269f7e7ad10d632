cmake_minimum_required(VERSION 3.25)
project(game C)

find_package(tensorpass 1.0 REQUIRED)
add_executable(game game.c)
target_compile_options(game PRIVATE /GS- /W4 /WX /clang:-ffreestanding)
target_link_options(game PRIVATE /ENTRY:start /NODEFAULTLIB /MANIFEST:NO)
target_link_libraries(game PRIVATE tensorpass::text)
