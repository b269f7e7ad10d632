using System.Runtime.InteropServices;

namespace Tensorpass.Interop;

/// <summary>Unity's IL2CPP looks for an attribute of this name on each method that C calls.</summary>
[AttributeUsage(AttributeTargets.Method)]
internal sealed class MonoPInvokeCallbackAttribute(Type type) : Attribute
{
    public Type Type => type;
}

/// <summary>Leads one context's C callbacks to the user's delegates. No exception may unwind into C.</summary>
internal sealed unsafe class Callbacks : IDisposable
{
    // These keep the C function pointers valid.
    private static readonly tp_context_desc.gl_loader_function LoadFunction = Load;
    private static readonly tp_context_desc.log_function LogFunction = Log;
    private static readonly tp_context_desc.bind_shared_context_function BindFunction = Bind;
    private static readonly tp_operator_desc.shape_function ShapeFunctionOfC = Shape;

    // The loader has no `user` argument, but it is called only while this thread creates the context.
    [ThreadStatic]
    private static Callbacks? _creating;

    private readonly Func<string, IntPtr>? _loader;
    private readonly Action<LogLevel, string>? _log;
    private readonly Func<bool, bool>? _bind;
    private readonly List<GCHandle> _users = [];
    private readonly NativeTexts _texts = new();
    private readonly Dictionary<string, IntPtr> _reasons = [];
    private Exception? _loaderFailure;

    public Callbacks(ContextOptions options) =>
        (_loader, _log, _bind) = (options.GlLoader, options.Log, options.BindSharedContext);

    public tp_context* CreateContext(tp_context_desc desc)
    {
        desc.user = User(this);
        if (_loader != null) desc.gl_loader = Marshal.GetFunctionPointerForDelegate(LoadFunction);
        if (_log != null) desc.log = Marshal.GetFunctionPointerForDelegate(LogFunction);
        if (_bind != null) desc.bind_shared_context = Marshal.GetFunctionPointerForDelegate(BindFunction);
        _creating = this;
        try
        {
            tp_context* context;
            Call.tp_context_create(&desc, &context);
            return context;
        }
        catch (TensorpassException) when (_loaderFailure != null)
        {
            throw new InvalidOperationException($"The GL loader threw: {_loaderFailure.Message}", _loaderFailure);
        }
        finally
        {
            _creating = null;
        }
    }

    public void SetShapeFunction(tp_operator_desc* desc, ShapeFunction function)
    {
        desc->user = User(new Operator(this, function, (int)desc->attribute_count));
        desc->shape = Marshal.GetFunctionPointerForDelegate(ShapeFunctionOfC);
    }

    public void Dispose()
    {
        _users.ForEach(user => user.Free());
        _users.Clear();
        _texts.Dispose();
    }

    private static T Target<T>(void* user) => (T)GCHandle.FromIntPtr((IntPtr)user).Target!;

    [MonoPInvokeCallback(typeof(tp_context_desc.gl_loader_function))]
    private static IntPtr Load(byte* name)
    {
        try
        {
            return _creating!._loader!(Text.Read(name)!);
        }
        catch (Exception failure)
        {
            _creating!._loaderFailure ??= failure;
            return IntPtr.Zero;
        }
    }

    [MonoPInvokeCallback(typeof(tp_context_desc.log_function))]
    private static void Log(void* user, LogLevel level, byte* message)
    {
        try
        {
            Target<Callbacks>(user)._log!(level, Text.Read(message)!);
        }
        catch (Exception)
        {
            // There is nowhere left to report it.
        }
    }

    [MonoPInvokeCallback(typeof(tp_context_desc.bind_shared_context_function))]
    private static int Bind(void* user, int current)
    {
        try
        {
            return Target<Callbacks>(user)._bind!(current != 0) ? 1 : 0;
        }
        catch (Exception)
        {
            return 0;
        }
    }

    [MonoPInvokeCallback(typeof(tp_operator_desc.shape_function))]
    private static byte* Shape(void* user, tp_shape_query* query)
    {
        Operator custom = Target<Operator>(user);
        try
        {
            var inputs = new TensorShape[query->input_count];
            var outputs = new TensorShape[query->output_count];
            var attributes = new double[custom.AttributeCount][];
            for (int i = 0; i < inputs.Length; ++i) inputs[i] = TensorShape.From(&query->inputs[i]);
            for (int i = 0; i < outputs.Length; ++i) outputs[i] = TensorShape.From(&query->outputs[i]);
            for (int i = 0; i < attributes.Length; ++i)
                attributes[i] = new Span<double>(query->attributes[i].values, (int)query->attributes[i].count).ToArray();
            custom.Function(inputs, attributes, outputs);
            for (int i = 0; i < outputs.Length; ++i) query->outputs[i] = outputs[i].ToNative();
            return null;
        }
        catch (Exception failure)
        {
            return custom.Owner.Reason(failure.Message.Replace('\0', ' '));
        }
    }

    /// <summary>Gives a `user` pointer that lasts as long as the context.</summary>
    private void* User(object target)
    {
        var user = GCHandle.Alloc(target);
        lock (_users) _users.Add(user);
        return (void*)GCHandle.ToIntPtr(user);
    }

    /// <summary>Gives a copy of the text that lasts as long as the context.</summary>
    private byte* Reason(string text)
    {
        lock (_reasons)
        {
            if (!_reasons.TryGetValue(text, out IntPtr copy)) _reasons[text] = copy = (IntPtr)_texts.Add(text, nameof(text));
            return (byte*)copy;
        }
    }

    private sealed class Operator(Callbacks owner, ShapeFunction function, int attributeCount)
    {
        public Callbacks Owner => owner;
        public ShapeFunction Function => function;
        public int AttributeCount => attributeCount;
    }
}
