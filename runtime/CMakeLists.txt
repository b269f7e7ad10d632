# The loader keeps its function pointers in a struct (--mx), so contexts share no global state.
find_program(GLAD_PROGRAM glad REQUIRED)
set(glad_dir ${CMAKE_CURRENT_BINARY_DIR}/glad)
add_custom_command(
  OUTPUT ${glad_dir}/src/gl.c ${glad_dir}/include/glad/gl.h
  COMMAND ${GLAD_PROGRAM} --quiet --reproducible --api gl:core=4.3 --extensions= --out-path ${glad_dir} c --mx
  VERBATIM)
add_library(tp_glad STATIC ${glad_dir}/src/gl.c)
target_include_directories(tp_glad SYSTEM PUBLIC ${glad_dir}/include)

tensorpass_layer(model LINKS tp_xxhash)
tensorpass_layer(asset USES model LINKS tp_cereal tp_xxhash)
tensorpass_layer(ir USES model LINKS tp_xxhash)
tensorpass_layer(ops USES model ir)
tensorpass_layer(dispatch)
tensorpass_layer(kernels USES model ir dispatch LINKS tp_shaders)
tensorpass_layer(gl HIDES tp_glad tp_xxhash)
tensorpass_layer(graph USES dispatch gl)
tensorpass_layer(compile USES model ir ops dispatch kernels gl graph LINKS tp_json)
tensorpass_layer(execute USES model asset ir ops kernels gl graph compile LINKS Threads::Threads)

tensorpass_confine("(^|[^A-Za-z0-9_])(GL_[A-Z]|GL[a-z]|gl[A-Z]|glad)|gl/internal/" "an OpenGL name" gl)
tensorpass_confine("gl::(memory_barrier|dispatch|(copy|write|zero|read)_buffer|(write|unpack)_pixels)\\("
                   "a GPU command that is not a pass" gl graph)
