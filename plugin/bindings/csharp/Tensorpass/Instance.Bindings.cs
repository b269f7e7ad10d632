using System.Runtime.InteropServices;
using Tensorpass.Interop;

namespace Tensorpass;

// GL buffers, GL textures and pictures. Keep a GL object alive while it is bound, and then while Status.IsOutdated.
public sealed unsafe partial class Instance
{
    private const int MatrixLength = 6;

    /// <summary>Binds a GL buffer, so that runs read an input from it or write an output to it.</summary>
    public void BindBuffer(string name, uint buffer, long offset = 0, NextUses nextUses = NextUses.None)
    {
        using var held = _handle.Hold();
        tp_buffer_desc desc = tp_buffer_desc.Sized with
        {
            buffer = buffer,
            offset = NotNegative(offset, nameof(offset)),
            next_use = (uint)nextUses,
        };
        Call.tp_instance_bind_buffer(held.Value, name, &desc);
    }

    /// <summary>Undoes the binding of a buffer or a texture.</summary>
    public void Unbind(string name)
    {
        using var held = _handle.Hold();
        Call.tp_instance_bind_buffer(held.Value, name, null);
    }

    /// <summary>Makes each run write an output's count to a GL buffer, as a uint. A buffer of 0 unbinds it.</summary>
    public void BindCount(string output, uint buffer, long offset = 0)
    {
        using var held = _handle.Hold();
        Call.tp_instance_bind_count(held.Value, output, buffer, NotNegative(offset, nameof(offset)));
    }

    /// <summary>Makes each run read a symbol's length, up to the one that is set, from a GL buffer. 0 unbinds it.</summary>
    public void BindLength(string symbol, uint buffer, long offset = 0)
    {
        using var held = _handle.Hold();
        Call.tp_instance_bind_length(held.Value, symbol, buffer, NotNegative(offset, nameof(offset)));
    }

    /// <summary>Gives the GL buffer of an output, to draw from or to bind as another instance's input.</summary>
    public (uint Buffer, long Offset) GetBuffer(string output)
    {
        using var held = _handle.Hold();
        tp_buffer_desc desc = tp_buffer_desc.Sized;
        Call.tp_instance_get_buffer(held.Value, output, &desc);
        return (desc.buffer, (long)desc.offset);
    }

    /// <summary>Binds a GL texture to an input or output that holds an image.</summary>
    public void BindTexture(string name, uint texture, in TextureBinding binding = default)
    {
        using var held = _handle.Hold();
        tp_convention convention;
        tp_texture_desc desc = binding.ToNative(texture, &convention);
        Call.tp_instance_bind_texture(held.Value, name, &desc);
    }

    /// <summary>Uploads a picture, such as a camera's frame, without stalling, and binds it to an input.</summary>
    public void WriteImage(string input, ReadOnlySpan<byte> pixels, in ImageDescription image)
    {
        using var held = _handle.Hold();
        tp_convention convention;
        fixed (byte* data = pixels)
        {
            tp_image_desc desc = image.ToNative(data, pixels.Length, &convention);
            Call.tp_instance_write_image(held.Value, input, &desc);
        }
    }

    /// <summary>Binds the picture last written to another instance's input. Share it again after each write.</summary>
    public void ShareImage(string input, Instance source, string sourceInput,
        TextureOptions options = TextureOptions.None, Convention? convention = null)
    {
        using var held = _handle.Hold();
        using var other = (source ?? throw new ArgumentNullException(nameof(source)))._handle.Hold();
        IntPtr name = Marshal.StringToCoTaskMemUTF8(Text.Checked(sourceInput, nameof(sourceInput)));
        try
        {
            tp_convention native;
            tp_image_desc desc = tp_image_desc.Sized with
            {
                flags = (uint)options,
                convention = Convention.ToNative(convention, &native),
                source = other.Value,
                source_input = (byte*)name,
            };
            Call.tp_instance_write_image(held.Value, input, &desc);
        }
        finally
        {
            Marshal.FreeCoTaskMem(name);
        }
    }

    /// <summary>
    /// Places an input that has <see cref="TextureOptions.Transformed"/>. The six floats m map the tensor's (u, v) to
    /// the picture's (m0 u + m1 v + m2, m3 u + m4 v + m5).
    /// </summary>
    public void SetTransform(string input, ReadOnlySpan<float> matrix)
    {
        RequireMatrix(matrix);
        using var held = _handle.Hold();
        tp_transform_desc desc = tp_transform_desc.Sized;
        matrix.CopyTo(new Span<float>(desc.matrix, MatrixLength));
        Call.tp_instance_set_transform(held.Value, input, &desc);
    }

    /// <summary>Makes each run read such a transform from a GL buffer.</summary>
    public void BindTransform(string input, uint buffer, long offset = 0)
    {
        using var held = _handle.Hold();
        tp_transform_desc desc = tp_transform_desc.Sized with { buffer = buffer, offset = NotNegative(offset, nameof(offset)) };
        Call.tp_instance_set_transform(held.Value, input, &desc);
    }

    /// <summary>
    /// Places each row of an input that also has <see cref="TextureOptions.Batch"/>, with six floats for each. With
    /// another input's <paramref name="mapping"/>, they lead to that tensor's (u, v), and not to the picture's.
    /// </summary>
    public void SetTransforms(string input, ReadOnlySpan<float> matrices, ReadOnlySpan<float> mapping = default)
    {
        if (matrices.Length % MatrixLength != 0)
            throw new ArgumentException($"{matrices.Length} floats are not transforms of {MatrixLength}.", nameof(matrices));
        fixed (float* all = matrices)
            Place(input, tp_transform_desc.Sized with { count = (ulong)(matrices.Length / MatrixLength), matrices = all }, mapping);
    }

    /// <summary>Makes each run read such transforms, one after another, from a GL buffer.</summary>
    public void BindTransforms(string input, uint buffer, long offset, int count, ReadOnlySpan<float> mapping = default)
    {
        tp_transform_desc desc = tp_transform_desc.Sized with
        {
            buffer = buffer,
            offset = NotNegative(offset, nameof(offset)),
            count = NotNegative(count, nameof(count)),
        };
        Place(input, desc, mapping);
    }

    /// <summary>Gives the six floats that map the tensor's (u, v) to texels of the input's picture.</summary>
    public void GetMapping(string input, Span<float> matrix)
    {
        RequireMatrix(matrix);
        using var held = _handle.Hold();
        fixed (float* values = matrix) Call.tp_instance_get_mapping(held.Value, input, values);
    }

    private void Place(string input, tp_transform_desc desc, ReadOnlySpan<float> mapping)
    {
        if (!mapping.IsEmpty) RequireMatrix(mapping);
        using var held = _handle.Hold();
        fixed (float* values = mapping)
        {
            desc.mapping = values;
            Call.tp_instance_set_transform(held.Value, input, &desc);
        }
    }

    private static void RequireMatrix(ReadOnlySpan<float> matrix)
    {
        if (matrix.Length != MatrixLength)
            throw new ArgumentException($"A transform has {MatrixLength} floats, not {matrix.Length}.", nameof(matrix));
    }
}
