using System.Numerics;
using System.Runtime.InteropServices;
using static Tensorpass.Tests.Check;

namespace Tensorpass.Tests;

// swap.tpass exchanges red and blue, and adds 1, 2 and 3, in bytes.
internal static class PictureTests
{
    private const int Texture2D = 0x0DE1, Rgba = 0x1908, Rgba8 = 0x8058, UnsignedByte = 0x1401;

    private delegate void GenTextures(int count, out uint name);
    private delegate void BindTexture(int target, uint name);
    private delegate void TexStorage2D(int target, int levels, int format, int width, int height);
    private delegate void TexSubImage2D(int target, int level, int x, int y, int width, int height, int format, int type,
        byte[] texels);
    private delegate void GetTexImage(int target, int level, int format, int type, [Out] byte[] texels);

    public static void APictureInMemoryIsConvertedAndMustFitItsSpan()
    {
        using var context = new Context();
        using var model = new Model(context, Data("swap.tpass"));
        using var swap = new Instance(model);
        byte[] rows = [10, 20, 30, 0, 40, 50, 60];
        Convention convention = model.GetConvention("x") with { Mean = new Vector4(5, 0, 0, 0) };
        var image = new ImageDescription(PixelFormat.Rgb8, 1, 2) { RowPitch = -4, Convention = convention };
        float[] planes = new float[6];
        MakesNoGarbage(() =>
        {
            swap.WriteImage("x", rows, image);
            swap.Enqueue();
            swap.Read("y", planes);
        });
        Same(planes.Select(value => MathF.Round(value)), [61, 31, 52, 22, 38, 8]);
        Throws<ArgumentException>(() => swap.WriteImage("x", rows.AsSpan(1), image));
        Throws<ArgumentException>(() => swap.WriteImage("x", rows, new(PixelFormat.Rgba8, int.MaxValue, int.MaxValue)));

        swap.SetShape("x", [1, 3, 1, 1]);
        swap.WriteImage("x", rows, image with { Options = TextureOptions.Transformed });
        swap.SetTransform("x", [1, 0, 0, 0, 0.5f, 0.5f]);
        swap.GetMapping("x", planes);
        Same(planes, [1, 0, 0, 0, 1, 1]);
        swap.Enqueue();
        Same(swap.Read<float>("y").Select(value => MathF.Round(value)), [31, 22, 8]);
        Throws<ArgumentException>(() => swap.GetMapping("x", new float[5]));
    }

    public static void AYuvFrameIsSharedAndMustFitItsSpan()
    {
        using var context = new Context();
        using var model = new Model(context, Data("swap.tpass"));
        using Instance first = new(model), second = new(model);
        foreach ((PixelFormat format, byte[] frame) in new (PixelFormat, byte[])[]
        {
            (PixelFormat.Nv12, [100, 100, 100, 128, 178, 128, 178]),
            (PixelFormat.I420, [100, 100, 100, 128, 128, 178, 178]),
            (PixelFormat.Yuyv, [100, 128, 100, 178, 100, 128, 0, 178]),
        })
        {
            var image = new ImageDescription(format, 3, 1) { Yuv = Yuv.Bt601Full };
            MakesNoGarbage(() =>
            {
                first.WriteImage("x", frame, image);
                second.ShareImage("x", first, "x");
            });
            second.Enqueue();
            // By BT.601, red is 100 + 1.402 * 50, and green is 100 - 0.714 * 50.
            Same(second.Read<float>("y").Select(value => MathF.Round(value)), [101, 101, 101, 66, 66, 66, 173, 173, 173]);
            Throws<ArgumentException>(() => first.WriteImage("x", frame.AsSpan(1), image));
        }
    }

    public static void ABatchTakesATransformForEachRow()
    {
        using var context = new Context();
        using var model = new Model(context, Data("swap.tpass"));
        using var swap = new Instance(model);
        swap.SetShape("x", [1, 3, 1, 1]);
        var image = new ImageDescription(PixelFormat.Bgr8, 2, 1) { Options = TextureOptions.Transformed | TextureOptions.Batch };
        swap.WriteImage("x", [0, 0, 0, 30, 20, 10], image);
        // The mapping leads to the second texel, and the transform takes all of that.
        swap.SetTransforms("x", [1, 0, 0, 0, 1, 0], mapping: [1, 0, 1, 0, 1, 0]);
        swap.Enqueue();
        Same(swap.Read<float>("y").Select(value => MathF.Round(value)), [31, 22, 13]);
        Throws<ArgumentException>(() => swap.SetTransforms("x", new float[7]));
        Refuses(() => swap.BindLength("absent", 1), Status.UnknownName, "absent");
    }

    public static void OneInstanceFeedsAnotherOnTheGpu()
    {
        using var context = new Context();
        using var model = new Model(context, Data("swap.tpass"));
        using Instance first = new(model), second = new(model);
        first.SetShape("x", [1, 3, 1, 1]);
        second.SetShape("x", [1, 3, 1, 1]);
        first.Write("x", [10f, 20, 30]);
        (uint buffer, long offset) = first.GetBuffer("y");
        second.BindBuffer("x", buffer, offset);
        That(first.Enqueue() && second.Enqueue());
        Same(second.Read<float>("y"), [14, 24, 34]);
    }

    public static void ALentContextRunsOnTexturesAndOnlyOnItsThread()
    {
        OnlyOnLinux();
        OnAnotherThread(() =>
        {
            MakeGlCurrent();
            var throwing = new ContextOptions { GlLoader = _ => throw new FormatException() };
            That(Throws<InvalidOperationException>(() => _ = new Context(throwing)).InnerException is FormatException);

            using var context = new Context(new ContextOptions { GlLoader = FindFunction });
            using var model = new Model(context, Data("swap.tpass"));
            using var swap = new Instance(model);
            uint input = MakeTexture([0, 0, 0, 0, 10, 20, 30, 255]), output = MakeTexture(new byte[8]);
            MakesNoGarbage(() =>
            {
                swap.BindTexture("x", input, new TextureBinding { Rectangle = (1, 0, 1, 1) });
                swap.BindTexture("y", output, new TextureBinding { Rectangle = (0, 0, 1, 1), NextUses = NextUses.Copy });
                swap.Enqueue();
            });
            byte[] texels = new byte[8];
            Gl<GetTexImage>()(Texture2D, 0, Rgba, UnsignedByte, texels);
            Same<byte>(texels, [31, 22, 13, 255, 0, 0, 0, 0]);

            using var counter = new Model(context, Data("counter.tpass"));
            Instance dropped = LifetimeTests.Started(counter);
            long before = context.GetInfo().OtherBytes;
            OnAnotherThread(() =>
            {
                Refuses(() => swap.Enqueue(), Status.WrongThread, "thread");
                Refuses(context.Dispose, Status.WrongThread, "thread");
                dropped.Dispose();
            });
            That(context.GetInfo().OtherBytes == before);
            context.Update();
            That(context.GetInfo().OtherBytes < before);
        });
    }

    private static T Gl<T>() => Marshal.GetDelegateForFunctionPointer<T>(FindFunction($"gl{typeof(T).Name}"));

    private static uint MakeTexture(byte[] texels)
    {
        Gl<GenTextures>()(1, out uint name);
        Gl<BindTexture>()(Texture2D, name);
        Gl<TexStorage2D>()(Texture2D, 1, Rgba8, 2, 1);
        Gl<TexSubImage2D>()(Texture2D, 0, 0, 0, 2, 1, Rgba, UnsignedByte, texels);
        return name;
    }

    private static void MakeGlCurrent()
    {
        const int Surfaceless = 0x31DD, OpenGl = 0x30A2, Major = 0x3098, Minor = 0x30FB, End = 0x3038;
        IntPtr display = eglGetPlatformDisplay(Surfaceless, default, default);
        That(eglInitialize(display, default, default) && eglBindAPI(OpenGl));
        IntPtr context = eglCreateContext(display, default, default, [Major, 4, Minor, 3, End]);
        That(context != default && eglMakeCurrent(display, default, default, context));
    }

    private static IntPtr FindFunction(string name) => eglGetProcAddress(System.Text.Encoding.ASCII.GetBytes(name + '\0'));

    [DllImport("libEGL.so.1")]
    private static extern IntPtr eglGetProcAddress(byte[] name);
    [DllImport("libEGL.so.1")]
    private static extern IntPtr eglGetPlatformDisplay(int platform, IntPtr native, IntPtr attributes);
    [DllImport("libEGL.so.1")]
    private static extern bool eglInitialize(IntPtr display, IntPtr major, IntPtr minor);
    [DllImport("libEGL.so.1")]
    private static extern bool eglBindAPI(int api);
    [DllImport("libEGL.so.1")]
    private static extern IntPtr eglCreateContext(IntPtr display, IntPtr config, IntPtr share, int[] attributes);
    [DllImport("libEGL.so.1")]
    private static extern bool eglMakeCurrent(IntPtr display, IntPtr draw, IntPtr read, IntPtr context);
}
