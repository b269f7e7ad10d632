#!/usr/bin/env python3
"""Draws a scene with moderngl, and enlarges it with a model, from texture to texture. It needs no display."""

import argparse
import dataclasses
from pathlib import Path

import moderngl
from PIL import Image

import tensorpass

VERTEX_SHADER = """#version 430
void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }
"""
FRAGMENT_SHADER = """#version 430
uniform float time;
out vec4 colour;
void main() {
    vec2 at = gl_FragCoord.xy - vec2(80, 50);
    float spokes = clamp(0.5 + sin(12 * atan(at.y, at.x) + time) * length(at) / 12, 0, 1);
    vec3 sky = mix(vec3(0.9, 0.6, 0.3), vec3(0.1, 0.3, 0.7), gl_FragCoord.y / 120);
    colour = vec4(mix(sky, vec3(spokes), clamp(45 - length(at), 0, 1)), 1);
}
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a model that doubles a picture's size: assets/upscaler_x2.onnx")
    parser.add_argument("picture", type=Path, help="where to save the last frame")
    arguments = parser.parse_args()

    gl = moderngl.create_context(430, standalone=True, backend="egl")  # type: ignore[arg-type]
    scene, enlarged = gl.texture((160, 120), 4), gl.texture((320, 240), 4)
    gl.framebuffer([scene]).use()
    program = gl.program(vertex_shader=VERTEX_SHADER, fragment_shader=FRAGMENT_SHADER)
    triangle = gl.vertex_array(program, [])

    with tensorpass.Context(tensorpass.current_loader) as context:
        model = tensorpass.Model(context, arguments.model)
        upscaler = tensorpass.Instance(model)
        for tensor, texture in ((model.inputs[0], scene), (model.outputs[0], enlarged)):
            # GL puts a picture's bottom row first.
            flipped = dataclasses.replace(model.convention(tensor.name), flip=True)
            upscaler.bind_texture(tensor.name, texture, convention=flipped)
        upscaler.prepare()

        for frame in range(10):
            program["time"] = frame / 10
            triangle.render(vertices=3)
            upscaler.enqueue()  # A game would now draw with `enlarged`.

    # The frames never left the GPU. This is the screenshot.
    Image.frombytes("RGBA", enlarged.size, enlarged.read(), "raw", "RGBA", 0, -1).save(arguments.picture)


if __name__ == "__main__":
    main()
