"""Closing and dropping objects, threads, the interpreter's lock, forks and exits."""

import copy
import itertools
import threading

import numpy as np

import tensorpass
from support import DOUBLE, Test
from tensorpass import Context, Instance, Model, Session, Status

X = np.ones((3, 2), np.float32)


class Lifetimes(Test):
    def setUp(self):
        source = self.folder() / "double.onnx"
        source.write_bytes(DOUBLE)
        self.asset = source.with_suffix(".tpass")
        tensorpass.import_model(source, self.asset)

    def chain(self) -> dict:
        context = Context()
        model = Model(context, self.asset)
        return {"context": context, "model": model, "instance": Instance(model)}

    def assert_runs(self, instance):
        instance.write("x", X)
        instance.enqueue()
        self.assertEqual(instance.read("y").sum(), 12)

    def test_objects_may_be_dropped_in_any_order_and_the_last_frees_the_context(self):
        for order in itertools.permutations(["context", "model", "instance"]):
            objects = self.chain()
            handle = objects["context"]._handle
            for name in order:
                self.assertFalse(handle.is_closed)
                if "instance" in objects:
                    self.assert_runs(objects["instance"])
                del objects[name]
            self.assertTrue(handle.is_closed)

    def test_objects_may_be_closed_in_any_order(self):
        for order in itertools.permutations(["context", "model", "instance"]):
            objects = self.chain()
            for count, name in enumerate(order, 1):
                objects[name].close()
                objects[name].close()
                if order[:count] == ("model",):
                    self.assert_runs(objects["instance"])
                else:
                    with self.refuses(Status.ERROR_STALE_HANDLE, "is closed"):
                        objects["instance"].enqueue()
            with self.refuses(Status.ERROR_STALE_HANDLE, "the context is closed"):
                Instance(objects["model"])
        self.assertRaises(TypeError, copy.copy, objects["instance"])

    def test_what_another_thread_drops_is_freed_later(self):
        objects = self.chain()
        self.assert_runs(objects["instance"])
        self.assertGreater(objects["context"].info().other_bytes, 0)
        handle = objects["context"]._handle
        for drop in (lambda: objects.pop("instance"), objects.clear):
            thread = threading.Thread(target=drop)
            thread.start()
            thread.join()
            if objects:
                self.assertEqual(objects["context"].info().other_bytes, 0)
        Context()
        self.assertTrue(handle.is_closed)

    def test_closing_waits_for_the_calls_of_other_threads(self):
        session, started, endings = Session(self.asset), threading.Barrier(4), []

        def work():
            session.run(None, {"x": X})
            started.wait()
            try:
                while session.run(None, {"x": X})[0].sum() == 12:
                    pass
            except tensorpass.Error as error:
                endings.append(error.status)

        workers = [threading.Thread(target=work) for _ in range(3)]
        for worker in workers:
            worker.start()
        started.wait()
        session.context.close()
        for worker in workers:
            worker.join()
        self.assertEqual(endings, [Status.ERROR_STALE_HANDLE] * 3)

    def test_a_long_call_releases_the_interpreter(self):
        # The plugin's thread can run the shape function only if the thread that waits for it has let go of the lock.
        printed = self.script("""
            import threading
            def shape(inputs, attributes):
                callers.add(threading.get_ident())
                return inputs
            callers, context = set(), tp.Context()
            context.register_operator("game", "One", "float output0(int index) { return 1.0; }", shape=shape)
            source = model_of("(float[1] x) => (float[1] y) { y = game.One(x) }")
            tp.Instance(tp.Model(context, source, import_flags=["--custom-op", "game:One"])).tensor("y")
            print(len(callers), threading.get_ident() in callers)
        """)
        self.assertEqual(printed, "1 False\n")

    def test_a_forked_process_is_refused_and_the_exit_is_clean(self):
        printed = self.script("""
            import threading
            session = tp.Session(DOUBLE)
            session.cycle = session
            run = lambda: session.run(None, {"x": [[1, 2]]})[0].tolist()
            run()
            if os.fork() == 0:
                for attempt in (run, tp.Context):
                    try:
                        attempt()
                    except tp.Error as error:
                        print("spawn" in str(error))
                sys.exit()
            print(os.wait()[1], run())

            def spin():
                try:
                    while run():
                        pass
                except tp.Error:
                    pass
            threading.Thread(target=spin, daemon=True).start()
        """)
        self.assertEqual(printed, "True\nTrue\n0 [[2.0, 4.0]]\n")
