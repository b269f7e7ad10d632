// Steps the 3DBall policy of Unity's ML-Agents, whose agents each tilt a platform to keep a ball on it.
using Balance;
using Tensorpass;

const int Agents = 12;
const int Decisions = 300;

if (args.Length != 1)
{
    Console.Error.WriteLine("usage: Balance 3DBall.tpass");
    return 2;
}

try
{
    using var context = new Context();
    using var model = new Model(context, args[0]);
    using var policy = new Instance(model);
    policy.SetShape("obs_0", [Agents, Platform.ObservationLength]);
    policy.Prepare();

    Platform[] steered = [.. Enumerable.Range(0, Agents).Select(seed => new Platform(seed))];
    Platform[] idle = [.. Enumerable.Range(0, Agents).Select(seed => new Platform(seed))];
    float[] observations = new float[Agents * Platform.ObservationLength];
    float[] actions = new float[Agents * 2];

    for (int decision = 0; decision < Decisions; ++decision)
    {
        for (int agent = 0; agent < Agents; ++agent)
            steered[agent].Observe(observations.AsSpan(agent * Platform.ObservationLength));
        policy.Write("obs_0", observations);
        policy.Enqueue();
        policy.Read("deterministic_continuous_actions", actions);
        for (int agent = 0; agent < Agents; ++agent)
        {
            steered[agent].Act(actions[2 * agent], actions[2 * agent + 1]);
            idle[agent].Act(0, 0);
        }
    }

    Console.WriteLine($"{Agents} agents made {Decisions} decisions each on {context.GetInfo().Renderer}.");
    Console.WriteLine($"Balls dropped with the policy: {steered.Sum(platform => platform.Drops)}");
    Console.WriteLine($"Balls dropped without it: {idle.Sum(platform => platform.Drops)}");
    return 0;
}
catch (TensorpassException failure)
{
    Console.Error.WriteLine($"Balance: {failure.Message}");
    return 1;
}
