using System.Globalization;
using System.Runtime.InteropServices;
using System.Text.RegularExpressions;
using static Tensorpass.Tests.Check;

namespace Tensorpass.Tests;

// The declarations are generated from the headers. This holds the generator to surface.def, which a C compiler checks.
internal static class DeclarationTests
{
    public static void StructsAreLaidOutAsInC()
    {
        int fields = 0;
        foreach (Match line in Regex.Matches(File.ReadAllText(Data("surface.def")), @"(STRUCT|FIELD)\((\w+), (?:(\w+), )?(\d+)"))
        {
            // The inspector's header has no declarations.
            Type? type = typeof(Context).Assembly.GetType($"Tensorpass.Interop.{line.Groups[2].Value}");
            if (type == null) continue;
            bool isField = line.Groups[3].Success;
            long found = isField ? (long)Marshal.OffsetOf(type, line.Groups[3].Value) : Marshal.SizeOf(type);
            That(found == long.Parse(line.Groups[4].Value, CultureInfo.InvariantCulture), $"{line.Value} is {found}");
            fields += isField ? 1 : 0;
        }
        That(fields > 100, $"only {fields} fields were found");
    }

    public static void TheLibraryHasEveryDeclaredFunctionAndThePackagesVersion()
    {
        That(Context.LibraryVersion.ToString(3) == typeof(Context).Assembly.GetName().Version!.ToString(3));
        Marshal.PrelinkAll(typeof(Context).Assembly.GetType("Tensorpass.Interop.Native", throwOnError: true)!);
    }
}
