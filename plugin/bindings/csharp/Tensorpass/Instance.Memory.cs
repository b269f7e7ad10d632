using Tensorpass.Interop;

namespace Tensorpass;

// Host memory and state. C# 12 cannot infer T when an array is passed as a span, so floats have overloads of their own.
public sealed unsafe partial class Instance
{
    /// <summary>Copies an input from host memory, replacing any binding. All later runs use these values.</summary>
    public void Write<T>(string input, ReadOnlySpan<T> values) where T : unmanaged
    {
        using var held = _handle.Hold();
        fixed (T* data = values)
            Call.tp_instance_write(held.Value, input, Elements<T>.Type, data, Elements<T>.Bytes(values.Length));
    }

    /// <inheritdoc cref="Write{T}"/>
    public void Write(string input, ReadOnlySpan<float> values) => Write<float>(input, values);

    /// <summary>Copies an output of the last finished run to host memory. Blocks.</summary>
    public ReadResult Read<T>(string output, Span<T> values) where T : unmanaged
    {
        using var held = _handle.Hold();
        tp_result result = tp_result.Sized;
        fixed (T* data = values)
            Call.tp_instance_read(held.Value, output, Elements<T>.Type, data, Elements<T>.Bytes(values.Length), &result);
        return new ReadResult(result);
    }

    /// <inheritdoc cref="Read{T}(string, Span{T})"/>
    public ReadResult Read(string output, Span<float> values) => Read<float>(output, values);

    /// <summary>Gives an output of the last finished run as a new array, with only the elements it produced. Blocks.</summary>
    public T[] Read<T>(string output) where T : unmanaged
    {
        var values = new T[GetTensor(output).Dims.Aggregate(1L, (product, extent) => product * extent)];
        Array.Resize(ref values, (int)Read<T>(output, values).Length);
        return values;
    }

    /// <summary>Starts copying an output of the last finished run, or a state input, to the host.</summary>
    /// <returns>False if four copies of it are pending already.</returns>
    public bool RequestReadback(string name)
    {
        using var held = _handle.Hold();
        return Attempt.tp_instance_request_readback(held.Value, name);
    }

    /// <summary>Takes the oldest requested copy if it has arrived, and says whether it had.</summary>
    public bool PollReadback<T>(string name, Span<T> values, out ReadResult result) where T : unmanaged
    {
        using var held = _handle.Hold();
        tp_result found = tp_result.Sized;
        nuint bytes = Elements<T>.Bytes(values.Length);
        bool arrived;
        fixed (T* data = values)
            arrived = Attempt.tp_instance_poll_readback(held.Value, name, Elements<T>.Type, data, bytes, &found);
        result = new ReadResult(found);
        return arrived;
    }

    /// <inheritdoc cref="PollReadback{T}"/>
    public bool PollReadback(string name, Span<float> values, out ReadResult result) =>
        PollReadback<float>(name, values, out result);

    /// <summary>Resets rows of a state to zeros, or those rows of every state if <paramref name="input"/> is null.</summary>
    public void ResetState(string? input, int firstRow, int rows)
    {
        using var held = _handle.Hold();
        Call.tp_instance_reset_state(held.Value, input, NotNegative(firstRow, nameof(firstRow)),
            NotNegative(rows, nameof(rows)));
    }

    /// <summary>Copies one row of a state over another, or does so in every state if <paramref name="input"/> is null.</summary>
    public void CopyState(string? input, int fromRow, int toRow)
    {
        using var held = _handle.Hold();
        Call.tp_instance_copy_state(held.Value, input, NotNegative(fromRow, nameof(fromRow)),
            NotNegative(toRow, nameof(toRow)));
    }

    /// <summary>Writes rows of a state. T is the state's own type, or byte for its bytes.</summary>
    public void WriteState<T>(string input, int firstRow, int rows, ReadOnlySpan<T> values) where T : unmanaged
    {
        using var held = _handle.Hold();
        RequireType(held.Value, input, Elements<T>.Type);
        fixed (T* data = values)
        {
            Call.tp_instance_write_state(held.Value, input, NotNegative(firstRow, nameof(firstRow)),
                NotNegative(rows, nameof(rows)), data, Elements<T>.Bytes(values.Length));
        }
    }

    /// <summary>Reads rows of a state. T is the state's own type, or byte for its bytes. Blocks.</summary>
    public void ReadState<T>(string input, int firstRow, int rows, Span<T> values) where T : unmanaged
    {
        using var held = _handle.Hold();
        RequireType(held.Value, input, Elements<T>.Type);
        fixed (T* data = values)
        {
            Call.tp_instance_read_state(held.Value, input, NotNegative(firstRow, nameof(firstRow)),
                NotNegative(rows, nameof(rows)), data, Elements<T>.Bytes(values.Length));
        }
    }

    /// <summary>The C functions for state take bytes, and so cannot tell an int from a float.</summary>
    private static void RequireType(tp_instance instance, string input, ElementType type)
    {
        if (type == ElementType.UInt8) return;
        tp_tensor_info info = tp_tensor_info.Sized;
        Call.tp_instance_get_tensor(instance, input, &info);
        if (info.type != type)
            throw new TensorpassException(Tensorpass.Status.Type, $"'{input}' has elements of {info.type}, not {type}");
    }
}
