namespace Tensorpass;

/// <summary>How to make a <see cref="Generator"/>.</summary>
public sealed class GeneratorOptions
{
    /// <summary>The most tokens that the conversation can hold. 0 means 1,024, or 448 with an encoder.</summary>
    public uint Capacity { get; set; }

    /// <summary>The most tokens of a prompt that one run takes. 0 means 64.</summary>
    public uint Chunk { get; set; }

    /// <summary>Required if the decoder attends to one.</summary>
    public Model? Encoder { get; set; }

    /// <summary>By default, the one that is stored in the model. With none, a generator deals only in tokens.</summary>
    public Tokenizer? Tokenizer { get; set; }

    /// <summary>By default ChatML, Llama 3's or Gemma's, whichever the tokenizer has the special tokens for.</summary>
    public ChatFormat? ChatFormat { get; set; }
}

/// <summary>The text around each turn of a chat, in which special tokens may be named.</summary>
public sealed class ChatFormat
{
    /// <summary>The text before the first turn.</summary>
    public string? Begin { get; set; }

    /// <summary>The text around each speaker's turns.</summary>
    public IDictionary<Speaker, (string Before, string After)> Turns { get; } = new Dictionary<Speaker, (string, string)>();
}

/// <summary>How a reply is drawn, and when it ends.</summary>
public sealed class ReplyOptions
{
    /// <summary>0 means no limit.</summary>
    public uint MaxTokens { get; set; }

    /// <summary>Above 1, it makes tokens that the conversation has less likely.</summary>
    public float RepetitionPenalty { get; set; } = 1;

    /// <summary>0 always takes the likeliest token.</summary>
    public float Temperature { get; set; }

    /// <summary>Draws only from this many of the likeliest tokens; 0 means all.</summary>
    public uint TopK { get; set; }

    /// <summary>Draws only from the likeliest tokens that make up this probability.</summary>
    public float TopP { get; set; } = 1;

    /// <summary>The same conversation and seed give the same reply, whatever the budget.</summary>
    public ulong Seed { get; set; }

    /// <summary>Whether to go on past the tokenizer's own end tokens.</summary>
    public bool IgnoreEnd { get; set; }

    /// <summary>The reply ends before any of these.</summary>
    public IReadOnlyList<int> StopTokens { get; set; } = [];

    /// <summary>The reply ends before any of these.</summary>
    public IReadOnlyList<string> StopStrings { get; set; } = [];

    /// <summary>If there are any, the reply is exactly one of these texts.</summary>
    public IReadOnlyList<string> Choices { get; set; } = [];
}
