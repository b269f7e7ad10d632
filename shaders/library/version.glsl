#if ES
#version 310 es
#if HAS_PRECISE
#extension GL_EXT_gpu_shader5 : require
#endif
#if BUFFER_TEXTURES
#extension GL_EXT_texture_buffer : require
precision highp samplerBuffer;
precision highp usamplerBuffer;
#endif
#include "es.glsl"
#else
#version 430 core
#if SUBGROUPS
#extension GL_KHR_shader_subgroup_shuffle : require
#endif
#if BROADCASTS
#extension GL_ARB_shader_ballot : require
#endif
#endif
