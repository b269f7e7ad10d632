using System.Runtime.InteropServices;

namespace Tensorpass.Interop;

/// <summary>A safe handle. Its object is destroyed only when no call is using it.</summary>
internal abstract class Handle(string name) : SafeHandle(IntPtr.Zero, ownsHandle: true)
{
    // IsClosed waits for the last call to end, which calls that overlap could put off for ever.
    private volatile bool _isDisposed;

    public override bool IsInvalid => false;

    public bool IsDisposed => _isDisposed;

    public ObjectDisposedException Disposed() => new(name);

    public bool TryAcquire()
    {
        bool acquired = false;
        try
        {
            if (!_isDisposed) DangerousAddRef(ref acquired);
        }
        catch (ObjectDisposedException)
        {
            // Another thread has just closed it.
        }
        return acquired;
    }

    protected override void Dispose(bool disposing)
    {
        _isDisposed = true;
        base.Dispose(disposing);
    }
}

/// <summary>Keeps a handle and its context from being destroyed during a call. The default holds nothing.</summary>
internal readonly ref struct Held<T> where T : unmanaged
{
    private readonly Handle? _handle;
    private readonly Handle? _context;

    public Held(Handle handle, Handle? context, T value)
    {
        if (context != null && !context.TryAcquire()) throw context.Disposed();
        if (!handle.TryAcquire())
        {
            context?.DangerousRelease();
            throw handle.Disposed();
        }
        _handle = handle;
        _context = context;
        Value = value;
    }

    public T Value { get; }

    public void Dispose()
    {
        _handle?.DangerousRelease();
        _context?.DangerousRelease();
    }
}

/// <summary>C# allows no pointer as a type argument, so this stands for one.</summary>
internal readonly unsafe struct Pointer<T>(T* address) where T : unmanaged
{
    private readonly T* _address = address;

    public static implicit operator T*(Pointer<T> pointer) => pointer._address;
}

/// <summary>Owns a context, and sees that what is in it is destroyed in time, and on the GL thread.</summary>
internal sealed unsafe class ContextHandle(tp_context* context, bool isOwn, Callbacks callbacks)
    : Handle(nameof(Context))
{
    private readonly int _glThread = Environment.CurrentManagedThreadId;
    // Each action destroys one object. The lock of `_living` guards both.
    private readonly HashSet<Action> _living = [];
    private readonly Stack<Action> _dropped = new();

    public Callbacks Callbacks => callbacks;

    public bool IsOnGlThread => isOwn || _glThread == Environment.CurrentManagedThreadId;

    public Held<Pointer<tp_context>> Hold() => new(this, null, new(context));

    public void Adopt(Action destroy)
    {
        lock (_living) _living.Add(destroy);
    }

    /// <summary>Destroys an adopted object now if this thread may, and otherwise leaves it to Collect.</summary>
    public void Drop(Action destroy)
    {
        if (!TryAcquire()) return;
        lock (_living)
        {
            _living.Remove(destroy);
            _dropped.Push(destroy);
        }
        Collect();
        DangerousRelease();
    }

    /// <summary>Destroys what was dropped. The caller must hold the context.</summary>
    public void Collect()
    {
        while (IsOnGlThread)
        {
            Action? destroy;
            lock (_living)
            {
                if (!_dropped.TryPop(out destroy)) return;
            }
            destroy();
        }
    }

    protected override bool ReleaseHandle()
    {
        // Without the host's GL context nothing can be freed, and the plugin's threads may still call back.
        if (!IsOnGlThread) return false;
        foreach (Action destroy in _living.Concat(_dropped)) destroy();
        Native.tp_context_destroy(context);
        callbacks.Dispose();
        return true;
    }
}

/// <summary>Owns a model, an instance, a generator or a tokenizer. Only the last has no context.</summary>
internal sealed class ObjectHandle<T> : Handle where T : unmanaged
{
    private readonly ContextHandle? _context;
    private readonly T _value;
    private readonly Action _destroy;

    public ObjectHandle(string name, ContextHandle? context, T value, Action<T> destroy) : base(name)
    {
        _context = context;
        _value = value;
        _destroy = () => destroy(value);
        context?.Adopt(_destroy);
    }

    public Held<T> Hold() => new(this, _context, _value);

    protected override bool ReleaseHandle()
    {
        if (_context == null) _destroy();
        else _context.Drop(_destroy);
        return true;
    }
}
