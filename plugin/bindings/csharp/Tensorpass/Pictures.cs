using System.Numerics;
using Tensorpass.Interop;

namespace Tensorpass;

/// <summary>How colours from 0 to 1 become a tensor: (colour * Scale - Mean) / Deviation.</summary>
public unsafe struct Convention
{
    /// <summary>The order of channels and rows.</summary>
    public ConventionOptions Options { get; set; }

    /// <summary>Which axis is the channels.</summary>
    public ImageLayout Layout { get; set; }

    /// <summary>What the model expects. By default, numbers stay as the texture stores them.</summary>
    public ColourSpace ColourSpace { get; set; }

    /// <summary>0 means 1.</summary>
    public float Scale { get; set; }

    /// <summary>In the tensor's order of channels.</summary>
    public Vector4 Mean { get; set; }

    /// <summary>0 means 1.</summary>
    public Vector4 Deviation { get; set; }

    /// <summary>How a picture of another size is matched to the tensor.</summary>
    public Fit Fit { get; set; }

    /// <summary><see cref="Fit.Pad"/> rounds an input's free extents up to this.</summary>
    public uint Multiple { get; set; }

    internal static Convention From(tp_convention* native) => new()
    {
        Options = (ConventionOptions)native->flags,
        Layout = native->layout,
        ColourSpace = native->colour_space,
        Scale = native->scale,
        Mean = *(Vector4*)native->mean,
        Deviation = *(Vector4*)native->deviation,
        Fit = native->fit,
        Multiple = native->multiple,
    };

    /// <summary>Fills <paramref name="native"/> and gives it, or gives null for the asset's convention.</summary>
    internal static tp_convention* ToNative(Convention? optional, tp_convention* native)
    {
        if (optional is not Convention given) return null;
        *native = tp_convention.Sized with
        {
            flags = (uint)given.Options,
            layout = given.Layout,
            colour_space = given.ColourSpace,
            scale = given.Scale,
            fit = given.Fit,
            multiple = given.Multiple,
        };
        *(Vector4*)native->mean = given.Mean;
        *(Vector4*)native->deviation = given.Deviation;
        return native;
    }
}

/// <summary>How a texture is bound. The default is all of level 0 of a 2D texture, with the asset's convention.</summary>
public struct TextureBinding
{
    /// <summary>Choices that are off by default.</summary>
    public TextureOptions Options { get; set; }

    /// <summary>GL_TEXTURE_2D, which 0 also means, or GL_TEXTURE_2D_ARRAY.</summary>
    public uint Target { get; set; }

    /// <summary>The mip level.</summary>
    public int Level { get; set; }

    /// <summary>The layer of an array.</summary>
    public int Layer { get; set; }

    /// <summary>In texels. A width of 0 means the whole level.</summary>
    public (int X, int Y, int Width, int Height) Rectangle { get; set; }

    /// <summary>Null for the asset's.</summary>
    public Convention? Convention { get; set; }

    /// <summary>That of the texels, which matters only if the convention names one.</summary>
    public ColourSpace ColourSpace { get; set; }

    /// <summary>The input's channels that this texture supplies. A count of 0 means all.</summary>
    public (uint First, uint Count) Channels { get; set; }

    /// <summary>The distances from the eye at depths 0 and 1. Unless both are 0, depths become distances.</summary>
    public (float Near, float Far) Depth { get; set; }

    /// <summary>For an output: a texture that supplies the alpha, and the colour of a luma output.</summary>
    public uint Source { get; set; }

    /// <summary>For an output: how it will be used next.</summary>
    public NextUses NextUses { get; set; }

    internal readonly unsafe tp_texture_desc ToNative(uint texture, tp_convention* convention) => tp_texture_desc.Sized with
    {
        texture = texture,
        flags = (uint)Options,
        target = Target,
        level = Level,
        layer = Layer,
        rect = new tp_rect { x = Rectangle.X, y = Rectangle.Y, width = Rectangle.Width, height = Rectangle.Height },
        convention = Tensorpass.Convention.ToNative(Convention, convention),
        colour_space = ColourSpace,
        first_channel = Channels.First,
        channel_count = Channels.Count,
        depth_near = Depth.Near,
        depth_far = Depth.Far,
        source = Source,
        next_use = (uint)NextUses,
    };
}

/// <summary>Describes a picture in host memory. The planes of U and V, if it has any, follow that of Y.</summary>
public struct ImageDescription(PixelFormat format, int width, int height)
{
    /// <summary>Bytes from one row to the next, or 0 if rows are tight. If it is negative, the last row comes first.</summary>
    public int RowPitch { get; set; }

    /// <summary>How Y, U and V stand for a colour.</summary>
    public Yuv Yuv { get; set; }

    /// <summary>Choices that are off by default.</summary>
    public TextureOptions Options { get; set; }

    /// <summary>Null for the asset's.</summary>
    public Convention? Convention { get; set; }

    /// <summary>The C API is not told how much memory there is, so this checks that the picture is inside it.</summary>
    internal readonly unsafe tp_image_desc ToNative(byte* pixels, int bytes, tp_convention* convention)
    {
        if (width <= 0 || height <= 0) throw new ArgumentException($"A picture of {width}x{height} is empty.");
        long pairs = (width + 1L) / 2;
        long row = format switch
        {
            PixelFormat.Bgra8 or PixelFormat.Rgba8 => 4L * width,
            PixelFormat.Rgb8 or PixelFormat.Bgr8 => 3L * width,
            PixelFormat.R8 or PixelFormat.Nv12 or PixelFormat.I420 => width,
            PixelFormat.Yuyv => 4 * pairs,
            _ => throw new ArgumentException($"The pixel format {format} is not supported."),
        };
        long pitch = RowPitch == 0 ? row : Math.Abs((long)RowPitch);
        // Both planes of I420 count as one here, of twice the rows.
        (long chromaRows, long chromaRow, long chromaPitch) = format switch
        {
            PixelFormat.Nv12 => ((height + 1L) / 2, 2 * pairs, RowPitch == 0 ? 2 * pairs : pitch),
            PixelFormat.I420 => ((height + 1L) / 2 * 2, pairs, (pitch + 1) / 2),
            _ => (0L, 0L, 0L),
        };
        // It is a double, so that no size can overflow it.
        double needed = chromaRows == 0
            ? (height - 1.0) * pitch + row
            : (double)height * pitch + (chromaRows - 1.0) * chromaPitch + chromaRow;
        if (needed > bytes)
            throw new ArgumentException($"A {format} picture of {width}x{height} needs {needed} bytes, not {bytes}.");
        return tp_image_desc.Sized with
        {
            format = format,
            pixels = pixels + (RowPitch < 0 ? (height - 1) * pitch : 0),
            width = width,
            height = height,
            row_pitch = RowPitch,
            chroma_pitch = chromaPitch,
            yuv = Yuv,
            flags = (uint)Options,
            convention = Tensorpass.Convention.ToNative(Convention, convention),
        };
    }
}
