using Tensorpass.Interop;

namespace Tensorpass;

/// <summary>Sets a custom operator's outputs, or throws to refuse its inputs. It may be called on any thread.</summary>
/// <param name="inputs">The types and shapes of one node's inputs.</param>
/// <param name="attributes">The values of its attributes, in the order that they were declared.</param>
/// <param name="outputs">Each starts as the first input.</param>
public delegate void ShapeFunction(IReadOnlyList<TensorShape> inputs, IReadOnlyList<double[]> attributes,
    TensorShape[] outputs);

/// <summary>An attribute that a custom operator's nodes may have.</summary>
/// <param name="name">The GLSL knows it as attr_NAME.</param>
/// <param name="kind">Its type.</param>
/// <param name="defaultValue">For a node that lacks it; a list is then empty. Without one, it is required.</param>
public readonly struct AttributeDeclaration(string name, AttributeKind kind, double? defaultValue = null)
{
    internal unsafe tp_attribute_desc ToNative(NativeTexts texts) => new()
    {
        name = texts.Add(name, nameof(name)),
        kind = kind,
        required = defaultValue == null ? 1u : 0u,
        default_value = defaultValue ?? 0,
    };
}

/// <summary>The type and shape of a custom operator's input or output.</summary>
public sealed unsafe class TensorShape(ElementType type, params long[] dims)
{
    /// <summary>Unknown for an omitted input.</summary>
    public ElementType Type => type;

    /// <summary>The extent of each axis.</summary>
    public IReadOnlyList<long> Dims => dims;

    internal static TensorShape From(tp_shape* shape) =>
        new(shape->type, new Span<long>(shape->dims, Math.Max(shape->rank, 0)).ToArray());

    internal tp_shape ToNative()
    {
        if (dims.Length > Native.TP_MAX_RANK)
            throw new ArgumentException($"the rank {dims.Length} is past the limit of {Native.TP_MAX_RANK}");
        var shape = new tp_shape { type = type, rank = dims.Length };
        dims.CopyTo(new Span<long>(shape.dims, dims.Length));
        return shape;
    }
}
