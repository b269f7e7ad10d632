namespace Tensorpass.Interop;

internal static unsafe class TextLibrary
{
    /// <summary>Loads libtensorpass_text, or says what it lacks.</summary>
    public static void Require()
    {
        // It needs the plugin by a versioned name, which only a plugin that is loaded already answers to.
        _ = Native.tp_version();
        try
        {
            Native.tp_tokenizer_destroy(null);
        }
        catch (DllNotFoundException failure)
        {
            throw new PlatformNotSupportedException(
                "Tokenizers and generators need libtensorpass_text, and on Linux libpcre2-8.so.0 and libutf8proc.so.2.", failure);
        }
    }
}
