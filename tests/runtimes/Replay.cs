// Answers a conformance script, then measures what its calls allocate: Replay CASE...
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Undertile;

static double[] Numbers(string text) => text.Split(',').Select(double.Parse).ToArray();
static double[] Rest(string[] call) => call.Skip(3).Select(double.Parse).ToArray();

foreach (string name in args)
{
    var holder = typeof(Model).Assembly.GetType($"Undertile.{name}Model", throwOnError: true, ignoreCase: true);
    var model = (Model)holder.GetField("Instance").GetValue(null);
    var regimes = new RegimeChain(model, 4_000_000_000);
    var director = new Director(model, regimes);
    var script = File.ReadLines($"{name}.script").Select(line => line.Split('\t')).ToArray();
    var fired = new List<string>(1 << 16);
    director.Triggered += fired.Add;

    string Answer(string[] call)
    {
        int? count = null;
        fired.Clear();
        switch (call[0])
        {
            case "save": return $"saved\t{string.Join(",", director.Save().Concat(regimes.Save()))}";
            case "observe": count = director.Observe(call[1], double.Parse(call[2]), Rest(call)); break;
            case "advance": count = director.Advance(double.Parse(call[1])); break;
            case "finish": count = director.Finish(); break;
            case "reset": director.Reset(); break;
            case "step": regimes.Step(); break;
            case "nudge": regimes.Nudge(call[1], double.Parse(call[2])); break;
            case "restore": director.Restore(Numbers(call[1])); regimes.Restore(Numbers(call[2])); break;
        }
        if ((count ?? 0) != fired.Count) throw new Exception("the count of triggers is wrong");
        int unknown = count != null && director.Unknown ? 1 : 0;
        return $"{string.Join("+", fired)} {unknown} {director.Mode} {regimes.State} {regimes.Sections.Count}"
            + $"\t{string.Join(",", director.Belief.ToArray())}";
    }
    File.WriteAllText($"{name}.answers", string.Join("\n", script.Select(Answer)));

    var calls = script.Where(call => call[0] == "observe").Select(call => (call[1], double.Parse(call[2]), Rest(call))).ToArray();
    director.Reset();
    long before = GC.GetAllocatedBytesForCurrentThread();
    foreach (var (rawEvent, time, numbers) in calls)
    {
        fired.Clear();
        director.Observe(rawEvent, time, numbers);
        director.Advance(time);
        regimes.Step();
    }
    double grown = GC.GetAllocatedBytesForCurrentThread() - before;
    File.WriteAllText($"{name}.bytes", $"{grown / calls.Length}");
}
