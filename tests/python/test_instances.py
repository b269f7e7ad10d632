"""Instances in a context of their own: budgets, state, readbacks, preparing and custom operators."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import tensorpass
from support import DOUBLE, TOTAL, TOTAL_FLAGS, UPSCALER, Test, model_of
from tensorpass import Context, Convention, Instance, Model, PixelFormat, PrepareMode, Status

X = np.arange(6, dtype=np.float32).reshape(3, 2)


class Instances(Test):
    def setUp(self):
        self.context = self.enterContext(Context())

    def instance(self, source, *flags):
        return Instance(Model(self.context, source, import_flags=flags))

    def test_a_run_in_slices_gives_what_a_whole_one_does(self):
        upscaler = self.instance(UPSCALER)
        upscaler.write("image", np.random.default_rng(1).random((1, 3, 48, 64), np.float32))
        self.assertFalse(upscaler.advance(1e-3))
        self.assertTrue(upscaler.status().running)
        upscaler.cancel()
        frames = 1
        while not upscaler.advance(1e-3):
            frames += 1
        self.assertGreater(frames, 2)
        sliced = upscaler.read("upscaled")
        self.assertTrue(upscaler.enqueue())
        assert_array_equal(upscaler.read("upscaled"), sliced)
        self.assertEqual((sliced.shape, upscaler.status().runs), ((1, 3, 96, 128), 2))
        upscaler.set_memory_limit(16)
        with self.refuses(Status.ERROR_UNSUPPORTED, "limit"):
            upscaler.prepare()

    def test_readbacks_arrive_in_order_with_the_shapes_that_they_had(self):
        double = self.instance(DOUBLE)
        double.reserve("n", 8)
        self.assertIsNone(double.poll_readback("y"))
        for rows in range(1, 6):
            double.write("x", np.full((rows, 2), rows, np.float32))
            double.enqueue()
            self.assertEqual(double.request_readback("y"), rows <= 4)
        out = np.empty((5, 2), np.float32)
        self.assertTrue(np.shares_memory(double.read("y", out=out), out))
        for rows in range(1, 5):
            while (copy := double.poll_readback("y")) is None:
                pass
            self.assertEqual((copy.run, copy.array.tolist()), (rows, [[2 * rows] * 2] * rows))

    def test_rows_of_state(self):
        total = self.instance(TOTAL, *TOTAL_FLAGS)
        self.assertEqual(total.states, ["past"])
        total.set_length("n", 3)
        total.set_rows(2)
        total.write("x", X)
        total.enqueue()
        self.assertEqual(total.read_state("past").tolist(), [[[0, 1], [2, 3], [0, 0]]])
        total.copy_state(from_row=1, to_row=2)
        total.write_state("past", [[[7, 8]]], first_row=1)
        total.reset_state(rows=1)
        self.assertEqual(total.read_state("past").tolist(), [[[0, 0], [7, 8], [2, 3]]])
        with self.refuses(Status.ERROR_SHAPE, "not some rows"):
            total.write_state("past", np.zeros((1, 2, 3), np.float32))
        with self.refuses(Status.ERROR_TYPE, "int32"):
            total.write_state("past", np.zeros((1, 3, 2), np.int32))
        with self.refuses(Status.ERROR_INVALID_ARGUMENT, "no state pair"):
            total.read_state("x")
        total.reset_state(first_row=2)
        total.set_rows(None)
        total.enqueue()
        self.assertEqual(total.read("total").tolist(), [[[0, 1], [9, 11], [4, 5]]])

    def test_bad_arguments_are_refused_and_lose_nothing(self):
        double = self.instance(DOUBLE)
        with self.refuses(Status.ERROR_MISSING_INPUT, "'x'"):
            double.read("y")
        double.write("x", X)
        with self.refuses(Status.ERROR_TYPE, "float64"):
            double.write("x", np.zeros((1, 2)))
        with self.refuses(Status.ERROR_TYPE, "complex64"):
            double.write("x", np.zeros((1, 2), np.complex64))
        with self.refuses(Status.ERROR_UNKNOWN_NAME, "{z} %s"):
            double.write("{z} %s", X)
        for mistake in (
            lambda: double.set_rows(-1),
            lambda: double.set_shape("x", [2**64 + 1, 2]),
            lambda: double.write("x\0y", X),
            lambda: double.read("y", out=np.empty((2, 3), np.float32).T),
        ):
            self.assertRaises(ValueError, mistake)
        self.assertRaises(TypeError, double.set_length, "n", 1.5)
        double.enqueue()
        with self.refuses(Status.ERROR_SHAPE, "24 bytes"):
            double.read("y", out=np.empty(5, np.float32))
        assert_array_equal(double.read("y"), 2 * X)

    def test_pictures_in_host_memory(self):
        same = self.instance(model_of("(float[1, 3, h, w] x) => (float[1, 3, h, w] y) { y = Identity(x) }"))
        pixels = np.arange(24, dtype=np.uint8).reshape(2, 3, 4)
        same.write_image("x", pixels, PixelFormat.BGRA8, convention=Convention(scale=255, mean=[1, 2, 3], deviation=2))
        same.enqueue()
        assert_allclose(same.read("y")[0].transpose(1, 2, 0), (pixels[..., 2::-1] - [1.0, 2, 3]) / 2, atol=1e-4)
        assert_array_equal(same.mapping("x"), [[3, 0, 0], [0, 2, 0]])
        same.write_image("x", pixels[..., :3], transformed=True)
        same.set_transform("x", [[-1, 0, 1], [0, 1, 0]])
        same.enqueue()
        assert_allclose(same.read("y")[0].transpose(1, 2, 0) * 255, pixels[:, ::-1, :3], atol=1e-2)
        with self.refuses(Status.ERROR_SHAPE, "channels"):
            same.write_image("x", pixels[..., :3], PixelFormat.RGBA8)

    def test_a_camera_frame_and_a_batch_of_crops_from_it(self):
        source = model_of("(float[n, 3, h, w] x) => (float[n, 3, h, w] y) { y = Identity(x) }")
        whole, crops = self.instance(source), self.instance(source)
        grey = np.arange(8, dtype=np.uint8).reshape(2, 4) * 30
        planar, packed = np.vstack([grey, np.full((1, 4), 128, np.uint8)]), np.dstack([grey, grey * 0 + 128])
        for pixel_format, frame in ((PixelFormat.NV12, planar), (PixelFormat.I420, planar), (PixelFormat.YUYV, packed)):
            whole.write_image("x", frame, pixel_format, yuv=tensorpass.Yuv.BT709_FULL)
            whole.enqueue()
            assert_allclose(whole.read("y")[0] * 255, [grey] * 3, atol=1e-2)
            with self.refuses(Status.ERROR_SHAPE, "even"):
                whole.write_image("x", frame[:, :3], pixel_format)
        crops.set_shape("x", [2, 3, 2, 2])
        crops.share_image("x", whole, "x", transformed=True, batch=True)
        halves = [[[0.5, 0, 0.5], [0, 1, 0]], [[0.5, 0, 0], [0, 1, 0]]]
        crops.set_transform("x", halves, mapping=whole.mapping("x"))
        crops.enqueue()
        assert_allclose(crops.read("y")[:, 0] * 255, [grey[:, 2:], grey[:, :2]], atol=1e-2)

    def test_only_the_first_rows_of_a_crowd_are_copied(self):
        double = self.instance(DOUBLE)
        double.set_length("n", 100)
        double.set_rows(3)
        double.write("x", X, first_rows=True)
        with self.refuses(Status.ERROR_SHAPE, r"\[2, 3\]"):
            double.write("x", X.T, first_rows=True)
        double.enqueue()
        self.assertEqual(double.tensor("y").shape, [100, 2])
        assert_array_equal(double.read("y", out=np.empty_like(X)), 2 * X)

    def test_one_instance_feeds_another_and_survives_a_reload(self):
        first, second = self.instance(DOUBLE), self.instance(DOUBLE)
        first.write("x", X)
        second.set_shape("x", first.tensor("y").shape)
        second.bind_buffer("x", *first.buffer("y"))
        second.model.reload(model_of("(float[n, 2] x) => (float[n, 2] y) { y = Neg(x) }"))
        first.enqueue()
        second.enqueue()
        assert_array_equal(second.read("y"), -2 * X)

    def test_seeds(self):
        noise = self.instance(model_of("(float[n, 2] x) => (float[n, 2] y) { y = RandomUniformLike(x) }"))
        noise.write("x", X)
        drawn = []
        for seed in (2**63, 1, 2**63):
            noise.set_seed(seed)
            noise.enqueue()
            drawn.append(noise.read("y").tolist())
        self.assertEqual((drawn[0] == drawn[1], drawn[0] == drawn[2]), (False, True))

    def test_what_the_asset_says_about_a_model(self):
        labels = self.folder() / "labels.txt"
        labels.write_text("café\ntea\n", encoding="utf-8")
        model = Model(self.context, DOUBLE, import_flags=["--labels", str(labels)])
        self.assertEqual([model.label("y", index) for index in range(3)], ["café", "tea", None])
        model = Model(self.context, UPSCALER, import_flags=["--image", "image=unit,bgr,fit=pad,multiple=4"])
        stored = model.convention("image")
        self.assertEqual((stored.bgr, stored.flip, stored.fit, stored.multiple), (True, False, tensorpass.Fit.PAD, 4))
        self.assertIn("producer", model.metadata)

    def test_preparing_in_the_background_with_a_cache(self):
        cache = self.folder()
        for mode in (PrepareMode.INCREMENTAL, PrepareMode.SHARED_CONTEXT):
            with self.subTest(mode), Context(prepare_mode=mode, cache_directory=cache) as context:
                double = Instance(Model(context, DOUBLE))
                double.write("x", X)
                self.assertFalse(double.enqueue())
                while not double.enqueue():
                    context.update()
                assert_array_equal(double.read("y"), 2 * X)
                context.trim()
                info = context.info()
                self.assertGreater(info.programs_compiled + info.programs_loaded, 0)
                self.assertRaises(ValueError, tensorpass.Session, DOUBLE, context=context)

    def test_a_custom_operator_with_a_shape_function(self):
        def repeated(inputs, attributes):
            dtype, (length,) = inputs[0]
            if length > 2:
                raise ValueError("too long")
            return [(dtype, [length * attributes["times"]])]

        glsl = "float output0(int index) { return attr_gain * input0_flat(index / attr_times); }"
        self.context.register_operator("game", "Repeat", glsl, attributes={"times": int, "gain": 0.5}, shape=repeated)
        graph = "(float[n] x) => (float[m] y) { y = game.Repeat<times = 3>(x) }"
        session = tensorpass.Session(model_of(graph), import_flags=["--custom-op", "game:Repeat"], context=self.context)
        self.assertEqual(session.run(None, {"x": [2, 4]})[0].tolist(), [1, 1, 1, 2, 2, 2])
        with self.assertRaisesRegex(tensorpass.Error, "ValueError: too long"):
            session.run(None, {"x": [1, 2, 3]})
