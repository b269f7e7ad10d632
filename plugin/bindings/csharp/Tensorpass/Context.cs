using Tensorpass.Interop;

namespace Tensorpass;

/// <summary>How to make a <see cref="Context"/>. The defaults give a hidden OpenGL context on the first GPU.</summary>
public sealed class ContextOptions
{
    /// <summary>
    /// Finds an OpenGL function by name. Setting it lends Tensorpass the context that is current on this thread.
    /// </summary>
    public Func<string, IntPtr>? GlLoader { get; set; }

    /// <summary>For a hidden context: a part of the device's name, such as "nvidia", or its one-digit number.</summary>
    public string? Device { get; set; }

    /// <summary>How instances get ready. Unless it is Blocking, call <see cref="Context.Update"/> once a frame.</summary>
    public PrepareMode PrepareMode { get; set; }

    /// <summary>
    /// For a lent context that compiles in the background, on whose threads it is called. Given true, make a sharing GL
    /// context current, and say whether that worked. Given false, release it.
    /// </summary>
    public Func<bool, bool>? BindSharedContext { get; set; }

    /// <summary>How many more threads may compile programs, up to 64.</summary>
    public int HelperThreads { get; set; }

    /// <summary>A folder in which to cache compiled programs.</summary>
    public string? CacheDirectory { get; set; }

    /// <summary>The text of a file that `tensorpass tune` wrote.</summary>
    public string? Tuning { get; set; }

    /// <summary>Gets errors and warnings, on any thread. It must not call Tensorpass, and its exceptions are lost.</summary>
    public Action<LogLevel, string>? Log { get; set; }

    /// <summary>Whether to plan within the limits that OpenGL guarantees, whatever this driver allows.</summary>
    public bool MinimalDevice { get; set; }

    /// <summary>Whether each call leaves a lent context's GL state as it found it.</summary>
    public bool RestoreGlState { get; set; } = true;
}

/// <summary>A context's driver, and its programs and GPU memory at one moment.</summary>
public sealed class ContextInfo
{
    private readonly tp_context_info _info;

    internal unsafe ContextInfo(tp_context_info info) =>
        (_info, Renderer, Version) = (info, Text.Read(info.renderer)!, Text.Read(info.version)!);

    /// <summary>GL_RENDERER.</summary>
    public string Renderer { get; }

    /// <summary>GL_VERSION.</summary>
    public string Version { get; }

    /// <summary>Whether the driver runs shaders on the CPU.</summary>
    public bool IsSoftware => _info.software != 0;

    /// <summary>How many programs have been compiled from source.</summary>
    public long ProgramsCompiled => (long)_info.programs_compiled;

    /// <summary>How many programs have been loaded from the cache.</summary>
    public long ProgramsLoaded => (long)_info.programs_loaded;

    /// <summary>The memory for weights.</summary>
    public long WeightBytes => (long)_info.weight_bytes;

    /// <summary>The memory for intermediate tensors.</summary>
    public long TransientBytes => (long)_info.transient_bytes;

    /// <summary>The memory for inputs, outputs, state and transfers.</summary>
    public long OtherBytes => (long)_info.other_bytes;
}

/// <summary>Holds what one OpenGL context shares: programs and weights.</summary>
public sealed unsafe class Context : IDisposable
{
    /// <summary>Makes a hidden OpenGL context, which any thread may use, unless the options have a loader.</summary>
    public Context(ContextOptions? options = null)
    {
        options ??= new ContextOptions();
        bool isOwn = options.GlLoader == null;
        using var texts = new NativeTexts();
        tp_context_desc desc = tp_context_desc.Sized;
        if (isOwn) desc.flags |= (uint)tp_context_flags.TP_CONTEXT_OWN;
        if (options.MinimalDevice) desc.flags |= (uint)tp_context_flags.TP_CONTEXT_MINIMAL_DEVICE;
        if (!options.RestoreGlState) desc.flags |= (uint)tp_context_flags.TP_CONTEXT_NO_RESTORE;
        desc.prepare_mode = options.PrepareMode;
        desc.helper_threads = checked((ulong)options.HelperThreads);
        desc.device = texts.Add(options.Device, nameof(options.Device));
        desc.cache_directory = texts.Add(options.CacheDirectory, nameof(options.CacheDirectory));
        desc.tuning = texts.Add(options.Tuning, nameof(options.Tuning));

        var callbacks = new Callbacks(options);
        try
        {
            Handle = new ContextHandle(callbacks.CreateContext(desc), isOwn, callbacks);
        }
        finally
        {
            if (Handle == null) callbacks.Dispose();
        }
    }

    /// <summary>The native library's version.</summary>
    public static Version LibraryVersion
    {
        get
        {
            int number = (int)Native.tp_version();
            return new Version(number / 10000, number / 100 % 100, number % 100);
        }
    }

    internal ContextHandle Handle { get; }

    /// <summary>Does one frame's work of preparing instances, and frees those that other threads have dropped.</summary>
    public void Update()
    {
        using var held = Handle.Hold();
        Handle.Collect();
        Call.tp_context_update(held.Value);
    }

    /// <summary>Frees what is kept only in case it is needed again. Call it between levels.</summary>
    public void Trim()
    {
        using var held = Handle.Hold();
        Handle.Collect();
        Call.tp_context_trim(held.Value);
    }

    /// <summary>Says that the lent GL context is lost or destroyed, so that disposing makes no GL call.</summary>
    public void Abandon()
    {
        using var held = Handle.Hold();
        RequireGlThread();
        Native.tp_context_abandon(held.Value);
    }

    /// <summary>Describes the driver, and reports the context's programs and memory.</summary>
    public ContextInfo GetInfo()
    {
        using var held = Handle.Hold();
        tp_context_info info = tp_context_info.Sized;
        Call.tp_context_get_info(held.Value, &info);
        return new ContextInfo(info);
    }

    /// <summary>Supplies an operator that `tensorpass import --custom-op` left to you, before its model is loaded.</summary>
    /// <param name="domain">Null for ONNX's own.</param>
    /// <param name="type">The operator's name.</param>
    /// <param name="glsl">Defines a function for each output.</param>
    /// <param name="attributes">The attributes that its nodes may have.</param>
    /// <param name="shape">Without one, every output is like the first input.</param>
    public void RegisterOperator(string? domain, string type, string glsl,
        ReadOnlySpan<AttributeDeclaration> attributes = default, ShapeFunction? shape = null)
    {
        using var held = Handle.Hold();
        using var texts = new NativeTexts();
        tp_operator_desc desc = tp_operator_desc.Sized;
        desc.domain = texts.Add(domain, nameof(domain));
        desc.type = texts.Add(type, nameof(type));
        desc.glsl = texts.Add(glsl, nameof(glsl));
        desc.attribute_count = (uint)attributes.Length;
        if (shape != null) Handle.Callbacks.SetShapeFunction(&desc, shape);
        fixed (tp_attribute_desc* declared = new tp_attribute_desc[attributes.Length])
        {
            for (int i = 0; i < attributes.Length; ++i) declared[i] = attributes[i].ToNative(texts);
            desc.attributes = declared;
            Call.tp_context_register_operator(held.Value, &desc);
        }
    }

    /// <summary>Destroys the context with all that is in it. A lent one must be disposed on its GL thread.</summary>
    public void Dispose()
    {
        if (!Handle.IsDisposed) RequireGlThread();
        Handle.Dispose();
    }

    private void RequireGlThread()
    {
        if (!Handle.IsOnGlThread)
            throw new TensorpassException(Status.WrongThread, "this must be done on the thread that made the context");
    }
}
