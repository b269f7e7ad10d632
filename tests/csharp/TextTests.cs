using System.Globalization;
using System.Text;
using System.Text.RegularExpressions;
using static Tensorpass.Tests.Check;

namespace Tensorpass.Tests;

internal static class TextTests
{
    private static readonly byte[] Letters = Encoding.UTF8.GetBytes("""
        {"added_tokens": [{"id": 4, "content": "<end>", "special": true}], "decoder": {"type": "Fuse"},
         "model": {"type": "BPE", "vocab": {"a": 0, "é": 1, "aé": 2, "b": 3}, "merges": ["a é"]}}
        """);

    public static void ATokenizerEncodesAndDecodes()
    {
        using var tokenizer = new Tokenizer(Letters);
        Same(tokenizer.Encode("baéé<end>", TextOptions.Special), [3, 2, 1, 4]);
        Same(tokenizer.Encode(""), []);
        That(tokenizer.Decode([3, 2, 1, 4]) == "baéé");
        Refuses(() => _ = new Tokenizer(Letters.AsSpan(1)), Status.BadModel, "");
    }

    public static void AGeneratorGivesTheReferenceTokensWithNoGarbage()
    {
        using var context = new Context();
        using var model = new Model(context, Shared("llama.tpass"));
        using var generator = new Generator(model, new GeneratorOptions { Capacity = 128 });
        int[] expected = Greedy("tokens");
        generator.Append(Greedy("prompt"));
        generator.Start(new ReplyOptions { MaxTokens = (uint)expected.Length });
        MakesNoGarbage(() => That(generator.Advance(0) && generator.TokenCount < expected.Length));
        while (generator.Advance(10)) Thread.Yield();
        That(generator.State == ReplyState.MaxTokens);
        Same(generator.GetTokens(), expected);

        // The context destroys the generator first, as the C API demands.
        context.Dispose();
        Throws<ObjectDisposedException>(generator.Cancel);
    }

    public static void AChatEndsInOneOfItsChoices()
    {
        using var context = new Context();
        using var model = new Model(context, Shared("llama.tpass"));
        using var tokenizer = new Tokenizer(Letters);
        var format = new ChatFormat { Begin = "b", Turns = { [Speaker.User] = ("bb", "<end>") } };
        using var generator = new Generator(model, new() { Capacity = 128, Tokenizer = tokenizer, ChatFormat = format });
        generator.Say(Speaker.User, "aé");
        That(generator.Length == 4);
        // The text after a turn is added when the next one begins.
        generator.Say(Speaker.User, "a");
        That(generator.Length == 8);
        string[] choices = ["éb", "bé"];
        generator.Start(new ReplyOptions { Choices = choices });
        while (generator.Advance(10)) Thread.Yield();
        That(generator.GetText() == choices[generator.Choice]);
    }

    private static int[] Greedy(string key) =>
        [.. Regex.Match(File.ReadAllText(Data("greedy.json")), $@"""{key}"": \[(.*?)\]").Groups[1].Value.Split(',')
            .Select(number => int.Parse(number, CultureInfo.InvariantCulture))];
}
