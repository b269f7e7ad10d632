using static Tensorpass.Tests.Check;

namespace Tensorpass.Tests;

internal static class LifetimeTests
{
    public static void ObjectsMayBeDisposedInAnyOrderAndTwice()
    {
        foreach (string order in new[] { "cmi", "cim", "mci", "mic", "icm", "imc" })
        {
            var context = new Context();
            var model = new Model(context, Data("counter.tpass"));
            Instance instance = Started(model);
            for (int gone = 1; gone <= 3; ++gone)
            {
                IDisposable next = order[gone - 1] switch { 'c' => context, 'm' => model, _ => instance };
                next.Dispose();
                next.Dispose();
                if (order[..gone] == "m") That(instance.Enqueue());
                else Throws<ObjectDisposedException>(() => instance.Enqueue());
            }
            Throws<ObjectDisposedException>(() => model.GetInputs());
            Throws<ObjectDisposedException>(context.Update);
        }
    }

    public static void AnInstanceKeepsItsContextAliveAndIsCollected()
    {
        Instance? kept = null;
        OnAnotherThread(() => kept = Started(new Model(new Context(), Data("counter.tpass"))));
        Collect();
        That(kept!.Enqueue());
        Same(kept.Read<float>("next"), [2]);

        using var context = new Context();
        using var model = new Model(context, Data("counter.tpass"));
        long during = 0;
        OnAnotherThread(() =>
        {
            Instance forgotten = Started(model);
            during = context.GetInfo().OtherBytes;
            GC.KeepAlive(forgotten);
        });
        Collect();
        That(context.GetInfo().OtherBytes < during);
    }

    public static void AContextMayBeDisposedWhileOtherThreadsRun()
    {
        var context = new Context();
        var model = new Model(context, Data("counter.tpass"));
        using var running = new CountdownEvent(3);
        Task[] threads = [.. Enumerable.Range(0, 3).Select(_ => Task.Run(() => Throws<ObjectDisposedException>(() =>
        {
            using Instance instance = Started(model);
            running.Signal();
            for (int sum = 1; ; ++sum, instance.Enqueue()) Same(instance.Read<float>("next"), [sum]);
        })))];
        while (!running.Wait(100)) That(!threads.Any(thread => thread.IsCompleted));
        context.Dispose();
        Task.WaitAll(threads);
    }

    internal static Instance Started(Model counter)
    {
        var instance = new Instance(counter);
        instance.SetShape("step", [1, 1]);
        instance.SetShape("sum", [1, 1]);
        instance.Write("step", [1f]);
        instance.Enqueue();
        return instance;
    }

    private static void Collect()
    {
        // The thread that made the garbage may take a moment to end.
        for (int i = 0; i < 3; ++i, Thread.Sleep(20))
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
    }
}
