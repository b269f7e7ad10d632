namespace Tensorpass.Interop;

/// <summary>Turns statuses into exceptions, for the generated classes Call and Attempt.</summary>
internal static unsafe class Outcome
{
    public static void Require(Status status, tp_error* error)
    {
        if (status != Status.Ok) throw new TensorpassException(status, Text.Read(error->message)!);
    }

    public static bool Ready(Status status, tp_error* error)
    {
        if (status == Status.NotReady) return false;
        Require(status, error);
        return true;
    }
}
