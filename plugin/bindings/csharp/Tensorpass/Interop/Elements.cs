namespace Tensorpass.Interop;

/// <summary>What the C API needs to know about a span of T.</summary>
internal static unsafe class Elements<T> where T : unmanaged
{
    // The switch may box its operand, so it is done only once.
    private static readonly ElementType Known = default(T) switch
    {
        float => ElementType.Float32,
        double => ElementType.Float64,
#if NET
        Half => ElementType.Float16,
#endif
        sbyte => ElementType.Int8,
        short => ElementType.Int16,
        int => ElementType.Int32,
        long => ElementType.Int64,
        byte => ElementType.UInt8,
        ushort => ElementType.UInt16,
        uint => ElementType.UInt32,
        ulong => ElementType.UInt64,
        bool => ElementType.Bool,
        _ => ElementType.Unknown,
    };

    public static ElementType Type => Known != ElementType.Unknown
        ? Known
        : throw new TensorpassException(Status.Type,
            $"no tensor has elements of type {typeof(T)}; use MemoryMarshal.Cast to pass the numbers inside it");

    public static nuint Bytes(int count) => (nuint)count * (nuint)sizeof(T);
}
