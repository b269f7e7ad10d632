"""The plugin in a host's own context, with moderngl as the host."""

import ctypes
import subprocess
import sys
import threading

import moderngl
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import tensorpass
from support import DOUBLE, ROOT, UPSCALER, Test, model_of
from tensorpass import Context, Convention, Instance, Model, Session, Status

X = np.arange(6, dtype=np.float32).reshape(3, 2)
READS = {"glGetBufferSubData", "glMapBuffer", "glMapBufferRange", "glReadPixels", "glGetTexImage"}


def new_gl() -> moderngl.Context:
    return moderngl.create_context(430, standalone=True, backend="egl")


class Hosted(Test):
    def setUp(self):
        self.gl = new_gl()
        self.addCleanup(lambda: self.gl.release())

    def instance(self, source, loader=tensorpass.current_loader):
        return Instance(Model(self.enterContext(Context(loader)), source))

    def test_it_upscales_a_texture_with_no_readback(self):
        reads, spies = [], []

        def loader(name):
            address = tensorpass.current_loader(name)
            if name not in READS:
                return address
            # Each takes at most seven arguments, all of them integers or pointers.
            kind = ctypes.CFUNCTYPE(*[ctypes.c_void_p] * 8)
            spies.append(kind(lambda *arguments: (reads.append(name), kind(address)(*arguments))[1]))
            return ctypes.cast(spies[-1], ctypes.c_void_p).value

        pixels = np.random.default_rng(2).integers(0, 256, (24, 32, 3), np.uint8)
        large = self.gl.texture((64, 48), 4)
        upscaler = self.instance(UPSCALER, loader)
        self.addCleanup(setattr, self.gl, "gc_mode", None)
        self.gl.gc_mode = "auto"  # So the instance must keep this texture alive.
        upscaler.bind_texture("image", self.gl.texture((32, 24), 3, pixels.tobytes()))
        upscaler.bind_texture("upscaled", large, next_use=tensorpass.NextUse.COPY)
        upscaler.enqueue()
        self.assertEqual((reads, self.gl.error), ([], "GL_NO_ERROR"))

        # A session has a hidden context, which must leave moderngl's current.
        (expected,) = Session(UPSCALER).run(None, {"image": pixels.transpose(2, 0, 1)[None] / np.float32(255)})
        actual = np.frombuffer(large.read(), np.uint8).reshape(48, 64, 4)[..., :3]
        assert_allclose(actual, expected[0].transpose(1, 2, 0).clip(0, 1) * 255, atol=0.51)

        upscaler.unbind("upscaled")
        upscaler.enqueue()
        upscaler.read("upscaled")
        self.assertNotEqual(reads, [])
        upscaler.unbind("image")

    def test_a_rectangle_of_a_layer(self):
        texels = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
        layers = self.gl.texture_array((4, 3, 2), 1, texels.tobytes(), dtype="f4")
        same = self.instance(model_of("(float[1, 1, h, w] x) => (float[1, 1, h, w] y) { y = Identity(x) }"))
        same.bind_texture("x", layers.glo, layer=1, rect=(1, 0, 3, 2), convention=Convention(hdr=True, flip=True))
        same.enqueue()
        assert_array_equal(same.read("y")[0, 0], texels[1, 1::-1, 1:])
        with self.refuses(Status.ERROR_INVALID_ARGUMENT, "999"):
            same.bind_texture("x", 999)

    def test_buffers_and_counts(self):
        double = self.instance(DOUBLE)
        output, count = self.gl.buffer(reserve=256 + X.nbytes), self.gl.buffer(reserve=4)
        double.set_shape("x", X.shape)
        double.bind_buffer("x", self.gl.buffer(X.tobytes()))
        double.bind_buffer("y", output, 256)
        double.bind_count("y", count)
        double.enqueue()
        self.assertEqual((output.read(offset=256), count.read()), ((2 * X).tobytes(), np.uint32(3).tobytes()))
        double.unbind("y")
        double.bind_length("n", self.gl.buffer(np.uint32(2).tobytes()))
        double.enqueue()
        assert_array_equal(double.read("y"), 2 * X[:2])

    def test_other_threads_are_refused_and_what_they_drop_is_freed_later(self):
        instances = [self.instance(DOUBLE)]
        context, statuses = instances[0].model.context, []
        instances[0].write("x", X)

        def misuse():
            for method in ("enqueue", "close"):
                try:
                    getattr(instances[0], method)()
                except tensorpass.Error as error:
                    statuses.append(error.status)
            instances.clear()

        thread = threading.Thread(target=misuse)
        thread.start()
        thread.join()
        self.assertEqual((statuses, context.info().other_bytes), ([Status.ERROR_WRONG_THREAD] * 2, 0))

    def test_dropping_after_the_gl_context_spares_the_next_one(self):
        for is_told in (False, True):
            context = Context(tensorpass.current_loader)
            double = Instance(Model(context, DOUBLE))
            double.write("x", X)
            double.enqueue()
            self.gl.release()
            self.gl = new_gl()
            buffers = [self.gl.buffer(bytes([i]) * 4) for i in range(8)]
            del double
            if is_told:
                context.abandon()
                context.close()
            del context
            self.assertEqual([each.read()[0] for each in buffers], list(range(8)))

    def test_with_no_current_context_or_a_bad_loader(self):
        code = "try: tp.Context(tp.current_loader)\nexcept tp.Error as error: print(error)"
        self.assertIn("no OpenGL context is current", self.script(code))
        self.assertRaises(ZeroDivisionError, Context, lambda _: 1 // 0)
        with self.refuses(Status.ERROR_DEVICE, "glGetString"):
            Context(lambda _: None)

    def test_the_example(self):
        picture = self.folder() / "frame.png"
        example = ROOT / "plugin/bindings/python/examples/upscale.py"
        subprocess.run([sys.executable, "-B", example, UPSCALER, picture], check=True)
        with Image.open(picture) as image:
            pixels = np.array(image)
        self.assertEqual(pixels.shape, (240, 320, 4))
        # The sky is blue at the top and orange at the bottom, and the wheel is black and white.
        assert_allclose(pixels[[4, -5], 20, :3], [[29, 78, 177], [226, 152, 78]], atol=6)
        self.assertGreater(np.ptp(pixels[100:180, 100, :3].sum(axis=1)), 700)
