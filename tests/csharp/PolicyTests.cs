using System.Runtime.InteropServices;
using static Tensorpass.Tests.Check;

namespace Tensorpass.Tests;

internal static class PolicyTests
{
    public static void TheMlAgentsPolicyGivesTheReferenceActions()
    {
        using var context = new Context();
        using var model = new Model(context, Shared("3dball.tpass"));
        using var policy = new Instance(model);
        Same(model.GetInputs()[0].Symbols, ["batch", ""]);
        foreach (string set in new[] { "mlagents_3dball/test_data_set_0", "mlagents_3dball/test_data_set_1" })
        {
            float[] observations = ReadTensor($"{set}/input_0.pb"), expected = ReadTensor($"{set}/output_4.pb");
            policy.SetLength("batch", observations.Length / 8);
            policy.Write("obs_0", observations);
            That(policy.Enqueue());
            float[] actions = policy.Read<float>("deterministic_continuous_actions");
            That(actions.Length == expected.Length && actions.Length == observations.Length / 4);
            float error = actions.Zip(expected, (a, b) => Math.Abs(a - b)).Max();
            Console.WriteLine($"{actions.Length} actions are within {error} of the reference.");
            That(error <= 1e-6 + 1e-3 * expected.Max(Math.Abs));
        }
    }

    public static void APolicyPreparesInTheBackgroundAndKeepsToABudget()
    {
        var options = new ContextOptions { PrepareMode = PrepareMode.SharedContext, CacheDirectory = Data("кэш") };
        using var context = new Context(options);
        using var model = new Model(context, File.ReadAllBytes(Data("crowd.tpass")));
        using var policy = new Instance(model);
        policy.SetShape("observation", [1, 10]);
        policy.Write("observation", [3f, 0, 0, 0, -3, 2, 1, -3, -2, 1]);
        That(!policy.Enqueue() && policy.Status.IsOutdated);
        while (!policy.Advance(0))
        {
            context.Update();
            Thread.Sleep(1);
        }
        That(policy.Status is { IsRunning: true, Runs: 0 });
        while (policy.Status.IsRunning) policy.Advance(1);
        // ONNX Runtime computes these.
        float[] action = policy.Read<float>("action");
        That(Math.Abs(action[0] - 1) < 2e-4 && Math.Abs(action[1] - 0.8435) < 2e-4);
        That(context.GetInfo() is { WeightBytes: > 0, Renderer.Length: > 0 });
    }

    public static void ASteadyFrameMakesNoGarbage()
    {
        using var context = new Context(new ContextOptions { Log = (_, _) => { } });
        using var model = new Model(context, Data("counter.tpass"));
        using var counter = new Instance(model);
        float[] steps = [1, 2], sums = new float[2];
        long[] shape = [2, 1];
        counter.SetShape("sum", shape);
        MakesNoGarbage(() =>
        {
            context.Update();
            counter.SetShape("step", shape);
            counter.SetRows(2);
            counter.Write("step", steps);
            counter.ResetState(null, 0, 1);
            counter.Enqueue();
            do counter.Advance(1);
            while (counter.Status.IsRunning);
            counter.RequestReadback("next");
            while (!counter.PollReadback("next", sums, out _)) Thread.Yield();
            counter.ReadState<float>("sum", 0, 2, sums);
            That(counter.Read("next", sums).Length == 2);
        });
        Same(sums, [2, 53 * 4]);
    }

    public static void StateIsWrittenCopiedAndRead()
    {
        using var context = new Context();
        using var model = new Model(context, Data("counter.tpass"));
        using var counter = new Instance(model);
        counter.SetShape("step", [3, 1]);
        counter.SetShape("sum", [3, 1]);
        counter.Write("step", [1f, 2, 3]);
        counter.WriteState<float>("sum", 1, 1, [10]);
        counter.CopyState("sum", 1, 2);
        counter.Enqueue();
        Same(counter.Read<float>("next"), [1, 12, 13]);
        Refuses(() => counter.WriteState<int>("sum", 1, 1, [10]), Status.Type, "Float32");
        Throws<ArgumentOutOfRangeException>(() => counter.SetRows(-1));
    }

    public static void ACustomOperatorRunsAndMayRefuse()
    {
        const string Glsl = "float output0(int index) { return attr_gain * input0_flat(index); }";
        using var context = new Context();
        AttributeDeclaration[] gain = [new("gain", AttributeKind.Float)];
        context.RegisterOperator("game", "Scale", Glsl, gain, (inputs, attributes, outputs) =>
        {
            That(attributes[0][0] == 3);
            outputs[0] = new TensorShape(ElementType.Float32, [.. inputs[0].Dims]);
        });
        GC.Collect();
        using var model = new Model(context, Data("positives.tpass"));
        using var positives = new Instance(model);
        positives.Write("x", [-1f, 2, -3, 4]);
        positives.Enqueue();
        That(positives.GetTensor("y") is { CountedAxis: 0, Bytes: 16 });
        Same(positives.Read<float>("y"), [6, 12]);

        context.RegisterOperator("game", "Scale", Glsl, gain, (_, _, _) => throw new FormatException("no {} für %s"));
        model.Reload(Data("positives.tpass"));
        That(Throws<TensorpassException>(() => new Instance(model).Prepare()).Message.Contains("no {} für %s"));
    }

    public static void FailuresAreExceptionsAndLoseNothing()
    {
        Refuses(() => _ = new Context(new ContextOptions { Device = "absent" }), Status.Device, "absent");
        var logged = new List<string>();
        using var context = new Context(new ContextOptions
        {
            Log = (_, message) =>
            {
                logged.Add(message);
                throw new FormatException();
            },
        });
        Refuses(() => _ = new Model(context, Data("абсент.tpass")), Status.File, "абсент");
        That(logged.Single().Contains("абсент"));
        Refuses(() => _ = new Model(context, new byte[100]), Status.BadModel, "");
        Throws<ArgumentException>(() => _ = new Model(context, Data("crowd.tpass") + "\0.txt"));

        using var model = new Model(context, Data("crowd.tpass"));
        using var policy = new Instance(model);
        policy.SetShape("observation", [1, 10]);
        policy.Write("observation", [3f, 0, 0, 0, -3, 2, 1, -3, -2, 1]);
        Refuses(() => policy.Write("obs", new float[10]), Status.UnknownName, "obs");
        Refuses(() => policy.Write("observation", new float[9]), Status.Shape, "observation");
        Refuses(() => policy.Write<uint>("observation", new uint[10]), Status.Type, "observation");
        Refuses(() => policy.Write<Guid>("observation", new Guid[10]), Status.Type, "Guid");
        Refuses(() => policy.Write(null!, new float[10]), Status.InvalidArgument, "null");
        Throws<ArgumentException>(() => policy.Write("observation\0", new float[10]));
        policy.Enqueue();
        Refuses(() => policy.Read("action", new float[1]), Status.Shape, "action");
        That(Math.Abs(policy.Read<float>("action")[1] - 0.8435) < 2e-4);
    }

    /// <summary>Gives the `raw_data` of an ONNX TensorProto.</summary>
    private static float[] ReadTensor(string name)
    {
        using var file = new BinaryReader(File.OpenRead(Data(name)));
        int Varint()
        {
            int low = file.ReadByte();
            return low < 128 ? low : low - 128 + (Varint() << 7);
        }
        for (; ; )
        {
            int tag = Varint(), number = Varint();
            byte[] bytes = (tag & 7) == 2 ? file.ReadBytes(number) : [];
            if (tag >> 3 == 9) return MemoryMarshal.Cast<byte, float>(bytes).ToArray();
        }
    }
}
