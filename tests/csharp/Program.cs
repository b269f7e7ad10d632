// Runs every public static method of the classes named *Tests. There is no test framework, as that would need nuget.org.
//
// usage: PROGRAM DATA_FOLDER [TEST...]
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Tensorpass.Tests;

internal sealed class SkippedException(string reason) : Exception(reason);

internal static class Program
{
    public static int Main(string[] args)
    {
        Check.Folder = args[0];
        int passed = 0, failed = 0;
        IEnumerable<MethodInfo> tests = typeof(Program).Assembly.GetTypes()
            .Where(type => type.Name.EndsWith("Tests", StringComparison.Ordinal))
            .SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Static));
        if (args.Length > 1) tests = args.Skip(1).Select(name => tests.Single(test => test.Name == name)).ToList();
        foreach (MethodInfo test in tests)
        {
            try
            {
                ((Action)test.CreateDelegate(typeof(Action)))();
                ++passed;
            }
            catch (SkippedException skipped)
            {
                Console.WriteLine($"Skipped {test.Name}: {skipped.Message}");
            }
            catch (Exception failure)
            {
                Console.WriteLine($"FAILED {test.Name}: {failure}");
                ++failed;
            }
        }
        Console.WriteLine($"{passed} passed and {failed} failed, on {RuntimeInformation.FrameworkDescription}.");
        return failed == 0 && passed > 0 ? 0 : 1;
    }
}

internal static class Check
{
    public static string Folder { get; set; } = "";

    public static string Data(string name) => Path.Combine(Folder, name);

    public static string Shared(string name) =>
        File.Exists(Data(name)) ? Data(name) : throw new SkippedException("it needs the shared models");

    public static void OnlyOnLinux()
    {
        if (!RuntimeInformation.IsOSPlatform(OSPlatform.Linux)) throw new SkippedException("it needs Linux");
    }

    public static void That(bool holds, string detail = "", [CallerLineNumber] int line = 0)
    {
        if (!holds) throw new InvalidOperationException($"line {line} does not hold. {detail}");
    }

    public static void Same<T>(IEnumerable<T> found, T[] expected, [CallerLineNumber] int line = 0) =>
        That(found.SequenceEqual(expected), $"{string.Join(' ', found)} is not {string.Join(' ', expected)}", line);

    public static T Throws<T>(Action action, [CallerLineNumber] int line = 0) where T : Exception
    {
        try
        {
            action();
        }
        catch (T failure)
        {
            return failure;
        }
        throw new InvalidOperationException($"line {line} throws no {typeof(T).Name}");
    }

    public static void Refuses(Action action, Status status, string words, [CallerLineNumber] int line = 0)
    {
        TensorpassException failure = Throws<TensorpassException>(action, line);
        That(failure.Status == status && failure.Message.Contains(words), $"{failure.Status}: {failure.Message}", line);
    }

    /// <summary>The frame must allocate nothing, once it has run a few times.</summary>
    public static void MakesNoGarbage(Action frame, [CallerLineNumber] int line = 0)
    {
        for (int i = 0; i < 3; ++i) frame();
        long before = GC.GetAllocatedBytesForCurrentThread();
        for (int i = 0; i < 50; ++i) frame();
        long after = GC.GetAllocatedBytesForCurrentThread();
        That(after == before, $"50 frames allocated {after - before} bytes", line);
        // That proves something only if this runtime counts small allocations.
        GC.KeepAlive(new byte[1]);
        That(GC.GetAllocatedBytesForCurrentThread() > after, "allocations are not counted", line);
    }

    public static void OnAnotherThread(Action action) =>
        Task.Factory.StartNew(action, default, TaskCreationOptions.LongRunning, TaskScheduler.Default).Wait();
}
