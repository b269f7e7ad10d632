using System.Text;
using Tensorpass.Interop;

namespace Tensorpass;

/// <summary>One conversation with a language model, whose replies are computed a little in each frame.</summary>
public sealed unsafe class Generator : IDisposable
{
    // Its lock makes threads take turns, which a hidden context does only for instances.
    private readonly ObjectHandle<Pointer<tp_generator>> _handle;

    /// <summary>Prepares all that the replies of a model imported with `--tail generate` will need. Blocks.</summary>
    public Generator(Model model, GeneratorOptions? options = null)
    {
        TextLibrary.Require();
        options ??= new GeneratorOptions();
        using var decoder = (model ?? throw new ArgumentNullException(nameof(model))).Handle.Hold();
        if (options.Encoder != null && options.Encoder.Context != model.Context)
            throw new ArgumentException("The encoder is in another context than the model.", nameof(options));
        using var encoder = options.Encoder != null ? options.Encoder.Handle.Hold() : default;
        using var tokenizer = options.Tokenizer != null ? options.Tokenizer.Handle.Hold() : default;
        using var texts = new NativeTexts();

        tp_chat_format format = Describe(options.ChatFormat ?? new ChatFormat(), texts);
        tp_generator_desc desc = tp_generator_desc.Sized with
        {
            capacity = options.Capacity,
            chunk = options.Chunk,
            model = decoder.Value,
            encoder = encoder.Value,
            tokenizer = tokenizer.Value,
            chat_format = options.ChatFormat != null ? &format : null,
        };
        tp_generator* generator;
        Call.tp_generator_create(&desc, &generator);
        _handle = new(nameof(Generator), model.Context, new(generator), pointer => Native.tp_generator_destroy(pointer));
    }

    /// <summary>Whether the latest reply is in progress, or why it ended.</summary>
    public ReplyState State => Inspect(static reply => reply.state);

    /// <summary>The number of tokens in the latest reply. While it stays the same, so does a running reply's text.</summary>
    public int TokenCount => Inspect(static reply => (int)reply.token_count);

    /// <summary>The number of tokens in the whole conversation.</summary>
    public int Length => Inspect(static reply => (int)reply.length);

    /// <summary>How many of those the cache has.</summary>
    public int Computed => Inspect(static reply => (int)reply.computed);

    /// <summary>The index of the choice that the latest reply made, or -1.</summary>
    public int Choice => Inspect(static reply => reply.choice);

    /// <summary>Gives the latest reply so far, as a new string.</summary>
    public string GetText() =>
        Inspect(static reply => Encoding.UTF8.GetString(new ReadOnlySpan<byte>(reply.text, (int)reply.text_bytes)));

    /// <summary>Gives the tokens of the latest reply so far, as a new array.</summary>
    public int[] GetTokens() => Inspect(static reply => new Span<int>(reply.tokens, (int)reply.token_count).ToArray());

    /// <summary>Adds tokens to the conversation.</summary>
    public void Append(ReadOnlySpan<int> tokens)
    {
        using var held = _handle.Hold();
        lock (_handle)
        {
            fixed (int* data = tokens) Call.tp_generator_append(held.Value, data, (nuint)tokens.Length);
        }
    }

    /// <summary>Adds a turn of a chat. Nothing in the text becomes a special token.</summary>
    public void Say(Speaker speaker, string text)
    {
        using var held = _handle.Hold();
        lock (_handle) Call.tp_generator_say(held.Value, speaker, text);
    }

    /// <summary>Forgets all but the first tokens. In a chat, give 0 or the <see cref="Length"/> after a turn.</summary>
    public void Truncate(int length)
    {
        using var held = _handle.Hold();
        lock (_handle) Call.tp_generator_truncate(held.Value, checked((nuint)length));
    }

    /// <summary>Empties the conversation, and gives the encoder its input: float samples or int tokens.</summary>
    public void SetSource<T>(ReadOnlySpan<T> source) where T : unmanaged
    {
        using var held = _handle.Hold();
        lock (_handle)
        {
            fixed (T* data = source) Call.tp_generator_set_source(held.Value, Elements<T>.Type, data, (nuint)source.Length);
        }
    }

    /// <summary>Starts a reply, which continues the conversation and becomes part of it.</summary>
    public void Start(ReplyOptions? options = null)
    {
        options ??= new ReplyOptions();
        using var held = _handle.Hold();
        using var texts = new NativeTexts();
        int[] stopTokens = [.. options.StopTokens];
        string[] stopStrings = [.. options.StopStrings], choices = [.. options.Choices];
        fixed (int* tokens = stopTokens)
        {
            tp_reply_desc desc = tp_reply_desc.Sized with
            {
                flags = options.IgnoreEnd ? (uint)tp_reply_flags.TP_REPLY_IGNORE_END : 0,
                max_tokens = options.MaxTokens,
                repetition_penalty = options.RepetitionPenalty,
                temperature = options.Temperature,
                top_k = options.TopK,
                top_p = options.TopP,
                seed = options.Seed,
                stop_tokens = tokens,
                stop_token_count = (nuint)stopTokens.Length,
                stop_strings = texts.Add(stopStrings, nameof(options.StopStrings)),
                stop_string_count = (nuint)stopStrings.Length,
                choices = texts.Add(choices, nameof(options.Choices)),
                choice_count = (nuint)choices.Length,
            };
            lock (_handle) Call.tp_generator_start(held.Value, &desc);
        }
    }

    /// <summary>Takes the tokens that have arrived, and issues about that much GPU work. Call it once a frame.</summary>
    /// <returns>Whether a reply is still in progress.</returns>
    public bool Advance(float budgetMilliseconds)
    {
        using var held = _handle.Hold();
        lock (_handle) Call.tp_generator_advance(held.Value, budgetMilliseconds);
        return State == ReplyState.Running;
    }

    /// <summary>Ends a reply that is in progress. The tokens that have arrived stay in the conversation.</summary>
    public void Cancel()
    {
        using var held = _handle.Hold();
        lock (_handle) Call.tp_generator_cancel(held.Value);
    }

    /// <summary>Destroys the generator. Off the GL thread, that is left to the next <see cref="Context.Update"/>.</summary>
    public void Dispose() => _handle.Dispose();

    private static tp_chat_format Describe(ChatFormat given, NativeTexts texts)
    {
        tp_chat_format format = tp_chat_format.Sized with { begin = texts.Add(given.Begin, nameof(given.Begin)) };
        foreach (Speaker speaker in (Speaker[])[Speaker.User, Speaker.Assistant, Speaker.System])
        {
            if (!given.Turns.TryGetValue(speaker, out var turn)) continue;
            (&format.before)[(int)speaker] = texts.Add(turn.Before, nameof(given.Turns));
            (&format.after)[(int)speaker] = texts.Add(turn.After, nameof(given.Turns));
        }
        return format;
    }

    /// <summary>Reads the reply while its pointers are valid.</summary>
    private T Inspect<T>(Func<tp_reply, T> read)
    {
        using var held = _handle.Hold();
        tp_reply reply = tp_reply.Sized;
        lock (_handle)
        {
            Call.tp_generator_get_reply(held.Value, &reply);
            return read(reply);
        }
    }
}
