namespace Tensorpass;

/// <summary>A call failed. The objects are as they were, and stay usable.</summary>
public sealed class TensorpassException : Exception
{
    internal TensorpassException(Status status, string message) : base(message) => Status = status;

    /// <summary>The kind of failure.</summary>
    public Status Status { get; }
}
