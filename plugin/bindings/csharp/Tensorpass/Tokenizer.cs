using System.Text;
using Tensorpass.Interop;

namespace Tensorpass;

/// <summary>Turns text into tokens and back. Any number of threads may use it at once.</summary>
public sealed unsafe class Tokenizer : IDisposable
{
    /// <summary>Loads a tokenizer.json from a file. Blocks.</summary>
    public Tokenizer(string path)
    {
        using var texts = new NativeTexts();
        Handle = Load(tp_tokenizer_desc.Sized with { path = texts.Add(path, nameof(path)) });
    }

    /// <summary>Loads a tokenizer.json from memory. Blocks.</summary>
    public Tokenizer(ReadOnlySpan<byte> json)
    {
        fixed (byte* data = json) Handle = Load(tp_tokenizer_desc.Sized with { data = data, data_size = (nuint)json.Length });
    }

    /// <summary>Loads the tokenizer of a model that was imported with --tokenizer. Blocks.</summary>
    public Tokenizer(Model model)
    {
        using var held = (model ?? throw new ArgumentNullException(nameof(model))).Handle.Hold();
        Handle = Load(tp_tokenizer_desc.Sized with { model = held.Value });
    }

    internal ObjectHandle<Pointer<tp_tokenizer>> Handle { get; }

    /// <summary>Turns text into tokens.</summary>
    public int[] Encode(string text, TextOptions options = TextOptions.None)
    {
        using var held = Handle.Hold();
        byte[] utf8 = Encoding.UTF8.GetBytes(text);
        // There are seldom more tokens than bytes. If there are, the second attempt has room.
        for (int[] tokens = new int[utf8.Length]; ;)
        {
            nuint count, room = (nuint)tokens.Length;
            fixed (byte* bytes = utf8)
            fixed (int* found = tokens)
                Call.tp_tokenizer_encode(held.Value, bytes, (nuint)utf8.Length, (uint)options, found, room, &count);
            Array.Resize(ref tokens, checked((int)count));
            if (count <= room) return tokens;
        }
    }

    /// <summary>Turns tokens into text.</summary>
    public string Decode(ReadOnlySpan<int> tokens, TextOptions options = TextOptions.None)
    {
        using var held = Handle.Hold();
        fixed (int* given = tokens)
        {
            nuint bytes;
            Call.tp_tokenizer_decode(held.Value, given, (nuint)tokens.Length, (uint)options, null, 0, &bytes);
            byte[] utf8 = new byte[bytes];
            fixed (byte* text = utf8)
                Call.tp_tokenizer_decode(held.Value, given, (nuint)tokens.Length, (uint)options, text, bytes, &bytes);
            return Encoding.UTF8.GetString(utf8);
        }
    }

    /// <summary>Destroys the tokenizer. Generators that use it keep working.</summary>
    public void Dispose() => Handle.Dispose();

    private static ObjectHandle<Pointer<tp_tokenizer>> Load(tp_tokenizer_desc desc)
    {
        TextLibrary.Require();
        tp_tokenizer* tokenizer;
        Call.tp_tokenizer_load(&desc, &tokenizer);
        return new(nameof(Tokenizer), null, new(tokenizer), pointer => Native.tp_tokenizer_destroy(pointer));
    }
}
