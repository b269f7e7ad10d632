#version 430 core
#if SUBGROUPS
#extension GL_KHR_shader_subgroup_shuffle : require
#endif
