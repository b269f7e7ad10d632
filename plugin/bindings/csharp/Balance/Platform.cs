using System.Numerics;

namespace Balance;

/// <summary>Stands in for the game: a ball that rolls on a platform, in Unity's axes, where y is up.</summary>
internal sealed class Platform
{
    public const int ObservationLength = 8;

    private const int StepsPerDecision = 5;
    private const float StepSeconds = 0.02f;
    private const float Degree = MathF.PI / 180;
    // A solid ball that rolls gets five sevenths of gravity's pull.
    private const float RollingGravity = 9.81f * 5 / 7;
    private const float HalfWidth = 2.5f;
    // From the platform's pivot to the ball's centre, along the platform's normal.
    private const float Height = 3;

    private readonly Random _random;
    private Quaternion _rotation;
    // The ball's place and velocity along the platform's own x and z.
    private Vector3 _place;
    private Vector3 _velocity;

    public Platform(int seed)
    {
        _random = new Random(seed);
        Reset();
    }

    public int Drops { get; private set; }

    /// <summary>Writes what the policy was trained on: the tilt, and the ball's offset and velocity.</summary>
    public void Observe(Span<float> observation)
    {
        observation[0] = _rotation.Z;
        observation[1] = _rotation.X;
        Vector3.Transform(_place + Height * Vector3.UnitY, _rotation).CopyTo(observation[2..]);
        Vector3.Transform(_velocity, _rotation).CopyTo(observation[5..]);
    }

    /// <summary>Plays until the next decision. An action of 1 turns the platform by two degrees in each step.</summary>
    public void Act(float aboutZ, float aboutX)
    {
        for (int step = 0; step < StepsPerDecision; ++step)
        {
            Turn(Vector3.UnitZ, 2 * Math.Clamp(aboutZ, -1, 1));
            Turn(Vector3.UnitX, 2 * Math.Clamp(aboutX, -1, 1));
            Vector3 down = Vector3.Transform(-Vector3.UnitY, Quaternion.Conjugate(_rotation));
            _velocity += RollingGravity * StepSeconds * (down with { Y = 0 });
            _place += StepSeconds * _velocity;
        }
        if (MathF.Max(MathF.Abs(_place.X), MathF.Abs(_place.Z)) <= HalfWidth) return;
        ++Drops;
        Reset();
    }

    private void Turn(Vector3 axis, float degrees) =>
        _rotation = Quaternion.Normalize(_rotation * Quaternion.CreateFromAxisAngle(axis, degrees * Degree));

    private void Reset()
    {
        _rotation = Quaternion.Identity;
        Turn(Vector3.UnitX, Within(10));
        Turn(Vector3.UnitZ, Within(10));
        _place = new Vector3(Within(1.5f), 0, Within(1.5f));
        _velocity = Vector3.Zero;
    }

    private float Within(float limit) => limit * (2 * _random.NextSingle() - 1);
}
