using Tensorpass.Interop;

namespace Tensorpass;

/// <summary>Describes an input or an output.</summary>
public sealed class TensorInfo
{
    internal unsafe TensorInfo(tp_tensor_info* info)
    {
        Name = Text.Read(info->name)!;
        Type = info->type;
        Rank = info->rank;
        Dims = new Span<long>(info->dims, Math.Max(Rank, 0)).ToArray();
        Symbols = Dims.Select((_, axis) => Text.Read((&info->symbols)[axis])!).ToArray();
        Bytes = (long)info->bytes;
        CountedAxis = info->counted_axis;
    }

    /// <summary>The name that the model gives it.</summary>
    public string Name { get; }

    /// <summary>The type of its elements.</summary>
    public ElementType Type { get; }

    /// <summary>The number of axes, or -1 if it is not known.</summary>
    public int Rank { get; }

    /// <summary>The extent of each axis, or -1 where it is free.</summary>
    public IReadOnlyList<long> Dims { get; }

    /// <summary>The name of each free dimension, and "" for the others.</summary>
    public IReadOnlyList<string> Symbols { get; }

    /// <summary>Its size, or 0 while a dimension is free.</summary>
    public long Bytes { get; }

    /// <summary>The axis whose extent the GPU decides, or -1. Dims and Bytes then give the largest size.</summary>
    public int CountedAxis { get; }
}

/// <summary>Describes an output that was copied to host memory.</summary>
public readonly struct ReadResult
{
    private readonly tp_result _result;

    internal ReadResult(tp_result result) => _result = result;

    /// <summary>The number of axes.</summary>
    public int Rank => _result.rank;

    /// <summary>The number of elements that the run produced.</summary>
    public long Length
    {
        get
        {
            long length = 1;
            for (int axis = 0; axis < Rank; ++axis) length *= GetExtent(axis);
            return length;
        }
    }

    /// <summary>The number of the run that it is from.</summary>
    public long Run => (long)_result.run;

    /// <summary>Gives the true extent of an axis, even of a counted one.</summary>
    public unsafe long GetExtent(int axis) =>
        axis >= 0 && axis < Rank ? _result.dims[axis] : throw new ArgumentOutOfRangeException(nameof(axis));
}

/// <summary>Says whether an instance is ready, and how far its run has got.</summary>
public readonly struct InstanceStatus
{
    private readonly tp_instance_status _status;

    internal InstanceStatus(tp_instance_status status) => _status = status;

    /// <summary>Whether the plan for the latest changes is not ready yet.</summary>
    public bool IsOutdated => _status.outdated != 0;

    /// <summary>Whether a run is paused.</summary>
    public bool IsRunning => _status.running != 0;

    /// <summary>How much of that run's cost has been issued, from 0 to 1.</summary>
    public float Progress => _status.progress;

    /// <summary>What the last <see cref="Instance.Advance"/> expected its work to cost.</summary>
    public float PredictedMilliseconds => _status.predicted_ms;

    /// <summary>The dispatches and copies that it issued.</summary>
    public int Slices => (int)_status.slices;

    /// <summary>The number of finished runs, which is also the number of the last one.</summary>
    public long Runs => (long)_status.runs;

    /// <summary>How many of the plan's programs are ready.</summary>
    public int ProgramsReady => (int)_status.programs_ready;

    /// <summary>How many programs the plan needs, or 0 until there is a plan.</summary>
    public int ProgramsNeeded => (int)_status.programs_needed;
}
