"""Session, as someone who knows ONNX Runtime would use it."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.testing import assert_array_equal
from onnx import numpy_helper

import cases
import tensorpass
from support import DOUBLE, POLICY, SHARED, TOTAL, TOTAL_FLAGS, Test, model_of, needs_shared
from tensorpass import Session, Status

X = np.arange(6, dtype=np.float32).reshape(3, 2)


class Sessions(Test):
    def test_it_describes_tensors_as_onnx_runtime_does(self):
        graph = "(float[n, ?, 2] x, double k) => (bool[3] y, int64[1] z) { y = Less(w, w) z = Shape(w) }"
        session = Session(model_of(graph, numpy_helper.from_array(np.ones(3, np.float32), "w")))
        described = [(each.name, each.type, each.shape) for each in session.get_inputs() + session.get_outputs()]
        self.assertEqual(described[:2], [("x", "tensor(float)", ["n", None, 2]), ("k", "tensor(double)", [])])
        self.assertEqual(described[2:], [("y", "tensor(bool)", [3]), ("z", "tensor(int64)", [1])])

    def test_it_takes_any_array_of_the_right_type_and_lists(self):
        session = Session(DOUBLE)
        wide = np.arange(24, dtype=np.float32).reshape(6, 4)
        feeds = [X, np.asfortranarray(X), wide[::-2, 1::2], X.astype(">f4"), X[:0], np.broadcast_to(X[1], (50, 2))]
        results = [session.run(["y"], {"x": x})[0] for x in [*feeds, [[1, 2.5]]]]
        for result, x in zip(results, [*feeds, [[1, 2.5]]], strict=True):
            self.assertEqual(result.dtype, np.float32)
            assert_array_equal(result, 2 * np.array(x))

    def test_it_gives_scalars_counted_outputs_and_the_order_asked_for(self):
        graph = "(int64[n] x, int64 k) => (int64[1, m] at, int64 minus) { at = NonZero(x) minus = Neg(k) }"
        session = Session(model_of(graph))
        minus, at = session.run(["minus", "at"], {"x": [0, 5, 0, 7], "k": np.int64(2**40)})
        self.assertEqual((minus.shape, minus.tolist(), at.tolist()), ((), -(2**40), [[1, 3]]))
        self.assertEqual([each.shape for each in session.run([], {"x": [0, 0], "k": 1})], [(1, 0), ()])
        with self.refuses(Status.ERROR_TYPE, "'x' is int64"):
            session.run(None, {"x": [0.5], "k": 1})

    def test_it_opens_files_and_assets_whatever_their_names(self):
        folder = self.folder()
        source, asset = shutil.copy(POLICY, folder / "-a b.onnx"), folder / "asset.bin"
        self.assertIn("observation", tensorpass.import_model(source, asset))
        feed = {"observation": np.linspace(-1, 1, 20, dtype=np.float32).reshape(2, 10)}
        results = [Session(each).run(None, feed)[0] for each in (source, str(asset), asset.read_bytes())]
        self.assertTrue(results[0].any())
        assert_array_equal(results[1:], [results[0]] * 2)
        self.assertEqual(len(list(folder.iterdir())), 2)
        with self.refuses(Status.ERROR_INVALID_ARGUMENT, "imported already"):
            Session(asset, import_flags=["--outputs", "action"])
        with self.refuses(Status.ERROR_BAD_MODEL, "."):
            Session(asset.read_bytes()[:-9])

    def test_it_refuses_what_it_cannot_open_by_name(self):
        with self.refuses(Status.ERROR_FILE, "missing.onnx"):
            Session("missing.onnx")
        with self.refuses(None, "Teleport"):
            Session(model_of("(float[1] x) => (float[1] y) { y = game.Teleport(x) }"))
        with self.refuses(None, "--no-such-flag"):
            Session(DOUBLE, import_flags=["--no-such-flag"])
        with self.refuses(Status.ERROR_DEVICE, "abacus"):
            Session(DOUBLE, device="abacus")

    def test_with_no_driver_it_says_what_to_install(self):
        code = "try: tp.Session(DOUBLE)\nexcept tp.Error as error: print(error)"
        self.assertIn("libegl-mesa0", self.script(code, __EGL_VENDOR_LIBRARY_FILENAMES=str(self.folder() / "none")))

    def test_state_goes_on_unless_it_is_fed_and_a_bad_feed_loses_none(self):
        session = Session(TOTAL, import_flags=TOTAL_FLAGS)
        assert_array_equal(session.run(None, {"x": X})[0], [X])
        past = np.ones((1, 3, 2), np.float32)
        for status, words, names, feed in (
            (Status.ERROR_TYPE, "'x' is float32.*float64", None, {"past": past, "x": X.astype(float)}),
            (Status.ERROR_TYPE, "'x' is float32", None, {"x": [["a", "b"]]}),
            (Status.ERROR_SHAPE, r"'x'.*\[2, 3\]", None, {"past": past, "x": X.T}),
            (Status.ERROR_SHAPE, r"'x'.*\[6\]", None, {"x": X.ravel()}),
            (Status.ERROR_MISSING_INPUT, "'x'", None, {"past": past}),
            (Status.ERROR_UNKNOWN_NAME, "'X'.*'x'", None, {"x": X, "X": X}),
            (Status.ERROR_UNKNOWN_NAME, "'sum'.*'total'", ["sum"], {"x": X}),
        ):
            with self.subTest(words), self.refuses(status, words):
                session.run(names, feed)
        assert_array_equal(session.run(None, {"x": X})[0], [2 * X])
        assert_array_equal(session.run(None, {"x": X, "past": past})[0], [X + 1])
        session.instance.reset_state()
        assert_array_equal(session.run(None, {"x": X[:2]})[0], [X[:2]])

    def test_threads_share_a_session(self):
        session = Session(DOUBLE)
        feeds = [np.full((1 + i % 5, 2), i, np.float32) for i in range(100)]
        with ThreadPoolExecutor(4) as pool:
            for x, (y,) in zip(feeds, pool.map(lambda x: session.run(None, {"x": x}), feeds), strict=True):
                assert_array_equal(y, 2 * x)

    @needs_shared
    def test_small_public_models(self):
        for case in ("models/policy_external_data", "models/mnist_cntk", "tflite-models/mnist_lstm"):
            with self.subTest(case):
                cases.check(SHARED / case)
