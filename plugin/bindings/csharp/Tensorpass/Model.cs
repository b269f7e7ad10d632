using Tensorpass.Interop;

namespace Tensorpass;

/// <summary>A loaded .tpass asset. Any thread may use it, and its instances outlive it.</summary>
public sealed unsafe class Model : IDisposable
{
    /// <summary>Loads an asset from a file. Blocks.</summary>
    public Model(Context context, string path) : this(context, path ?? throw new ArgumentNullException(nameof(path)), default)
    {
    }

    /// <summary>Loads an asset from memory, which is copied. Blocks.</summary>
    public Model(Context context, ReadOnlySpan<byte> asset) : this(context, null, asset)
    {
    }

    private Model(Context context, string? path, ReadOnlySpan<byte> asset)
    {
        Context = context?.Handle ?? throw new ArgumentNullException(nameof(context));
        using var held = Context.Hold();
        using var texts = new NativeTexts();
        tp_model model;
        fixed (byte* data = asset)
        {
            tp_model_desc desc = Describe(texts.Add(path, nameof(path)), data, asset.Length);
            Call.tp_model_load(held.Value, &desc, &model);
        }
        Handle = new(nameof(Model), Context, model, Native.tp_model_destroy);
    }

    internal ContextHandle Context { get; }

    internal ObjectHandle<tp_model> Handle { get; }

    /// <summary>Replaces the asset with one that has the same inputs, outputs and state. Blocks.</summary>
    public void Reload(string path) => Reload(path ?? throw new ArgumentNullException(nameof(path)), default);

    /// <inheritdoc cref="Reload(string)"/>
    public void Reload(ReadOnlySpan<byte> asset) => Reload(null, asset);

    /// <summary>Describes the inputs as the model declares them, in its order.</summary>
    public IReadOnlyList<TensorInfo> GetInputs() => GetTensors(tp_role.TP_INPUT);

    /// <summary>Describes the outputs as the model declares them. <see cref="Instance.GetTensor"/> has the true sizes.</summary>
    public IReadOnlyList<TensorInfo> GetOutputs() => GetTensors(tp_role.TP_OUTPUT);

    /// <summary>Gives the model's metadata, such as "producer".</summary>
    public IReadOnlyDictionary<string, string> GetMetadata()
    {
        using var held = Handle.Hold();
        var entries = new Dictionary<string, string>();
        for (uint index = 0; ; ++index)
        {
            byte* key, value;
            Call.tp_model_get_metadata(held.Value, index, &key, &value);
            if (key == null) return entries;
            entries.TryAdd(Text.Read(key)!, Text.Read(value)!);
        }
    }

    /// <summary>Gives the name of a class that an output scores or numbers, or null if it has none.</summary>
    public string? GetLabel(string output, long index)
    {
        using var held = Handle.Hold();
        byte* label;
        Call.tp_model_get_label(held.Value, output, index, &label);
        return Text.Read(label);
    }

    /// <summary>Gives the convention that the asset stores for an input or output, to adjust and pass to a binding.</summary>
    public Convention GetConvention(string name)
    {
        using var held = Handle.Hold();
        tp_convention convention = tp_convention.Sized;
        Call.tp_model_get_convention(held.Value, name, &convention);
        return Convention.From(&convention);
    }

    /// <summary>Destroys the model.</summary>
    public void Dispose() => Handle.Dispose();

    private static tp_model_desc Describe(byte* path, byte* data, int bytes) =>
        tp_model_desc.Sized with { path = path, data = data, data_size = (nuint)bytes };

    private void Reload(string? path, ReadOnlySpan<byte> asset)
    {
        using var held = Handle.Hold();
        using var texts = new NativeTexts();
        fixed (byte* data = asset)
        {
            tp_model_desc desc = Describe(texts.Add(path, nameof(path)), data, asset.Length);
            Call.tp_model_reload(held.Value, &desc);
        }
    }

    private TensorInfo[] GetTensors(tp_role role)
    {
        using var held = Handle.Hold();
        uint count;
        Call.tp_model_count(held.Value, role, &count);
        var tensors = new TensorInfo[count];
        for (uint index = 0; index < count; ++index)
        {
            tp_tensor_info info = tp_tensor_info.Sized;
            Call.tp_model_get_tensor(held.Value, role, index, &info);
            tensors[index] = new TensorInfo(&info);
        }
        return tensors;
    }
}
