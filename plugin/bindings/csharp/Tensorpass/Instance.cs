using Tensorpass.Interop;

namespace Tensorpass;

/// <summary>
/// One use of a model, with its own shapes, inputs and outputs. With a lent context, use it on the GL thread.
/// </summary>
public sealed unsafe partial class Instance : IDisposable
{
    private readonly ObjectHandle<tp_instance> _handle;

    /// <summary>Creates an instance, which shares its weights with the model's others.</summary>
    public Instance(Model model)
    {
        using var held = (model ?? throw new ArgumentNullException(nameof(model))).Handle.Hold();
        model.Context.Collect();
        tp_instance instance;
        Call.tp_instance_create(held.Value, &instance);
        _handle = new(nameof(Instance), model.Context, instance, Native.tp_instance_destroy);
    }

    /// <summary>Says whether the instance is ready, and how far its run has got.</summary>
    public InstanceStatus Status
    {
        get
        {
            using var held = _handle.Hold();
            tp_instance_status status = tp_instance_status.Sized;
            Call.tp_instance_get_status(held.Value, &status);
            return new InstanceStatus(status);
        }
    }

    /// <summary>Sets an input's shape. Data that was written for another shape is discarded.</summary>
    public void SetShape(string input, ReadOnlySpan<long> dims)
    {
        using var held = _handle.Hold();
        fixed (long* extents = dims) Call.tp_instance_set_shape(held.Value, input, extents, (uint)dims.Length);
    }

    /// <summary>Sets the free dimensions that are named <paramref name="symbol"/>, in every input.</summary>
    public void SetLength(string symbol, long length)
    {
        using var held = _handle.Hold();
        Call.tp_instance_set_length(held.Value, symbol, length);
    }

    /// <summary>Leaves room for a symbol to be this long, so that no shorter length needs another plan.</summary>
    public void Reserve(string symbol, long capacity)
    {
        using var held = _handle.Hold();
        Call.tp_instance_reserve(held.Value, symbol, capacity);
    }

    /// <summary>Lets later runs compute only the first rows of the batch. Call it once before preparing.</summary>
    public void SetRows(int rows)
    {
        using var held = _handle.Hold();
        Call.tp_instance_set_rows(held.Value, NotNegative(rows, nameof(rows)));
    }

    /// <summary>Limits the memory for a run's intermediates; 0 means no limit.</summary>
    public void SetMemoryLimit(long bytes)
    {
        using var held = _handle.Hold();
        Call.tp_instance_set_memory_limit(held.Value, NotNegative(bytes, nameof(bytes)));
    }

    /// <summary>Sets the seed of the random operators, which starts as 0.</summary>
    public void SetSeed(ulong seed)
    {
        using var held = _handle.Hold();
        Call.tp_instance_set_seed(held.Value, seed);
    }

    /// <summary>
    /// Gives the true type and shape of an input or output. For an output that is not planned yet, it blocks in
    /// <see cref="PrepareMode.Blocking"/>, and otherwise throws with <see cref="Status.NotReady"/>.
    /// </summary>
    public TensorInfo GetTensor(string name)
    {
        using var held = _handle.Hold();
        tp_tensor_info info = tp_tensor_info.Sized;
        Call.tp_instance_get_tensor(held.Value, name, &info);
        return new TensorInfo(&info);
    }

    /// <summary>Plans, compiles and warms up for the present shapes and bindings, so that no run has to. Blocks.</summary>
    public void Prepare()
    {
        using var held = _handle.Hold();
        Call.tp_instance_prepare(held.Value);
    }

    /// <summary>Issues one whole run, or the rest of a paused one, and does not wait for it.</summary>
    /// <returns>False while no plan is ready.</returns>
    public bool Enqueue()
    {
        using var held = _handle.Hold();
        return Attempt.tp_instance_enqueue(held.Value);
    }

    /// <summary>Issues about that much GPU work, and starts a run if none is paused. <see cref="Status"/> says how far it got.</summary>
    /// <returns>False while no plan is ready.</returns>
    public bool Advance(float budgetMilliseconds)
    {
        using var held = _handle.Hold();
        return Attempt.tp_instance_advance(held.Value, budgetMilliseconds, null);
    }

    /// <summary>Drops a paused run, if there is one. Outputs and state stay as they were.</summary>
    public void Cancel()
    {
        using var held = _handle.Hold();
        Call.tp_instance_cancel(held.Value);
    }

    /// <summary>Destroys the instance. Off the GL thread, that is left to the next <see cref="Context.Update"/>.</summary>
    public void Dispose() => _handle.Dispose();

    private static uint NotNegative(int value, string name) => (uint)NotNegative((long)value, name);

    private static ulong NotNegative(long value, string name) =>
        value >= 0 ? (ulong)value : throw new ArgumentOutOfRangeException(name, value, "It must not be negative.");
}
