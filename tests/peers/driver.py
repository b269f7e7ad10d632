"""What the OpenGL driver can do at best, measured with shaders that do one thing each."""

import ctypes
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_float, c_ssize_t, c_uint32, c_void_p

import numpy as np

STORAGE, TEXTURE_BUFFER, RGBA32F, COMPUTE, DYNAMIC_COPY = 0x90D2, 0x8C2A, 0x8814, 0x91B9, 0x88EA
GROUP = 64
STEPS = 4096  # Far below the 65,535 iterations at which llvmpipe silently leaves a loop.
SCALE, STEP = 0.9999, 0.25
# Chains, and steps to an iteration. On llvmpipe the rate falls to a third without `precise`, or with over 12 chains.
FMA_FORMS = (8, 64), (12, 64), (12, 128), (24, 4)


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


class Driver:
    def __init__(self, loader: int, software: bool) -> None:
        self.loader = ctypes.CFUNCTYPE(c_void_p, c_char_p)(loader)
        self.functions = {}
        self.groups = 1024 if software else 32768
        self.bytes = 1 << 24
        self.source, self.target = (self.buffer() for _ in range(2))
        self.texture = c_uint32()
        self.gl("GenTextures", 1, byref(self.texture))
        self.fmas = [(chains, self.fma_program(chains, unroll)) for chains, unroll in FMA_FORMS]
        self.empty = self.program("void main() { if (gl_GlobalInvocationID.x > 999u) sums[0] = vec4(0); }")
        self.copier = self.program("""layout(binding = 0) uniform samplerBuffer source;
            void main() {
                int first = int(gl_GlobalInvocationID.x) * 8;
                for (int i = first; i < first + 8; ++i) sums[i] = texelFetch(source, i);
            }""")

    def gl(self, name: str, *arguments: object) -> int:
        if name not in self.functions:
            self.functions[name] = ctypes.CFUNCTYPE(c_uint32)(self.loader(f"gl{name}".encode()))
        return self.functions[name](*arguments)

    def buffer(self) -> c_uint32:
        name = c_uint32()
        self.gl("GenBuffers", 1, byref(name))
        self.gl("BindBuffer", STORAGE, name)
        self.gl(
            "BufferData", STORAGE, c_ssize_t(max(self.bytes, self.groups * GROUP * 16)), bytes(1 << 25), DYNAMIC_COPY
        )
        return name

    def program(self, body: str) -> int:
        head = f"#version 430\nlayout(local_size_x = {GROUP}) in;\n"
        head += "layout(std430, binding = 0) writeonly buffer Sums { vec4 sums[]; };\n"
        return self.gl("CreateShaderProgramv", COMPUTE, 1, byref(c_char_p((head + body).encode())))

    def fma_program(self, chains: int, unroll: int) -> int:
        start = "".join(f"precise float x{i} = float(gl_LocalInvocationID.x + {i}u);" for i in range(chains))
        body = "".join(f"x{i % chains} = fma(x{i % chains}, scale, step);\n" for i in range(unroll * chains))
        program = self.program(f"""layout(location = 0) uniform float scale;
            layout(location = 1) uniform float step;
            layout(location = 2) uniform int iterations;
            void main() {{
                {start}
                for (int i = 0; i < iterations; ++i) {{ {body} }}
                sums[gl_GlobalInvocationID.x] = vec4({" + ".join(f"x{i}" for i in range(chains))});
            }}""")
        self.gl("ProgramUniform1f", program, 0, c_float(SCALE))
        self.gl("ProgramUniform1f", program, 1, c_float(STEP))
        self.gl("ProgramUniform1i", program, 2, STEPS // unroll)
        self.time(program, self.groups)

        # The values are still climbing at the end, so skipped work would show.
        sums = np.empty((self.groups, GROUP, 4), np.float32)
        self.gl("GetBufferSubData", STORAGE, c_ssize_t(0), c_ssize_t(sums.nbytes), c_void_p(sums.ctypes.data))
        decay = SCALE**STEPS
        expected = chains * ((np.arange(GROUP) + (chains - 1) / 2) * decay + STEP * (1 - decay) / (1 - SCALE))
        if not np.allclose(sums[..., 0], expected, 1e-3):
            raise RuntimeError("the FMA shader gave a wrong result")
        return program

    def time(self, program: int, groups: int, dispatches: int = 1) -> float:
        def work() -> None:
            for _ in range(dispatches):
                self.gl("DispatchCompute", groups, 1, 1)
                self.gl("MemoryBarrier", 0xFFFFFFFF)
            self.gl("Finish")

        self.gl("UseProgram", program)
        self.gl("BindBufferBase", STORAGE, 0, self.target)
        self.gl("Finish")
        return milliseconds(work)

    def gigaflops(self) -> list[float]:
        """One figure for each form of the shader."""
        work = 2e-6 * self.groups * GROUP * STEPS
        return [work * chains / self.time(program, self.groups) for chains, program in self.fmas]

    def gigabytes_a_second(self) -> float:
        """Read and written together."""
        self.gl("BindTexture", TEXTURE_BUFFER, self.texture)
        self.gl("TexBuffer", TEXTURE_BUFFER, RGBA32F, self.source)
        return 2e-6 * self.bytes / self.time(self.copier, self.bytes // (16 * 8 * GROUP))

    def empty_dispatch_ms(self) -> float:
        return self.time(self.empty, 1, 200) / 200

    @contextmanager
    def absent(self) -> Iterator[None]:
        """With no context current every GL function returns at once, which leaves the caller's own time."""
        egl = ctypes.CDLL("libEGL.so.1")
        egl.eglGetCurrentDisplay.restype = egl.eglGetCurrentContext.restype = c_void_p
        display, context = c_void_p(egl.eglGetCurrentDisplay()), c_void_p(egl.eglGetCurrentContext())
        egl.eglMakeCurrent(display, None, None, None)
        try:
            yield
        finally:
            egl.eglMakeCurrent(display, None, None, context)
