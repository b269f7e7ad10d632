#version 430 core
#if SUBGROUPS
#extension GL_KHR_shader_subgroup_shuffle : require
#endif
#if BROADCASTS
#extension GL_ARB_shader_ballot : require
#endif
