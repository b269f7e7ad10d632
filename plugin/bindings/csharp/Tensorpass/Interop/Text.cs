using System.Runtime.InteropServices;

namespace Tensorpass.Interop;

internal static unsafe class Text
{
    public static string? Read(byte* text) => Marshal.PtrToStringUTF8((IntPtr)text);

    /// <summary>Refuses text that C would cut short.</summary>
    public static string? Checked(string? text, string name) =>
        text != null && text.Contains('\0')
            ? throw new ArgumentException("The text has a null character.", name)
            : text;
}

/// <summary>Owns the UTF-8 copies of the strings that a C struct points to.</summary>
internal sealed unsafe class NativeTexts : IDisposable
{
    private readonly List<IntPtr> _blocks = [];

    public byte* Add(string? text, string name) =>
        (byte*)Keep(Marshal.StringToCoTaskMemUTF8(Text.Checked(text, name)));

    public byte** Add(IReadOnlyList<string> texts, string name)
    {
        var list = (byte**)Keep(Marshal.AllocCoTaskMem(checked(texts.Count * sizeof(byte*))));
        for (int i = 0; i < texts.Count; ++i) list[i] = Add(texts[i] ?? throw new ArgumentNullException(name), name);
        return list;
    }

    public void Dispose()
    {
        _blocks.ForEach(Marshal.FreeCoTaskMem);
        _blocks.Clear();
    }

    private IntPtr Keep(IntPtr block)
    {
        _blocks.Add(block);
        return block;
    }
}
