# check.sh builds this in a project of its own. The target here gives the linter its flags.
add_library(tp_microsoft_game OBJECT EXCLUDE_FROM_ALL microsoft/game.c)
target_link_libraries(tp_microsoft_game PRIVATE tensorpass::text)
