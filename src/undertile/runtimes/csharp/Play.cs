// undertile's runtime, which needs only netstandard2.1. MIT licence.
// First comes the following of a play model, which allocates nothing in a step.

#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;

namespace Undertile
{
    /// <summary>Fires when the belief in a mode has been over a threshold for some steps in a row.</summary>
    public sealed class Trigger
    {
        public readonly string Name;
        internal readonly int Mode, Steps, Cooldown;
        internal readonly double Above, Release, Strength;
        internal readonly string? Nudge;

        public Trigger(
            string name, int mode, double above, int steps, double release, int cooldown, string? nudge, double strength)
        {
            (Name, Mode, Above, Steps) = (name, mode, above, steps);
            (Release, Cooldown, Nudge, Strength) = (release, cooldown, nudge, strength);
        }
    }

    /// <summary>A fitted model. It never changes, so any number of directors, chains and threads can share one.</summary>
    public sealed class Model
    {
        public const int Unknown = -1, Ignored = -2;

        public readonly IReadOnlyList<string> States, Actions;
        /// <summary>The columns of numbers, in the order that Observe takes them.</summary>
        public readonly IReadOnlyList<string> Numbers;
        public readonly IReadOnlyList<Trigger> Triggers;
        internal readonly double[] Start, Transition, LogEmission; // by row, of all channels, then by state
        // A stage is a state at one age of its stay. Without durations there is one age, at which every stay ends.
        internal readonly double[] Ending;
        internal readonly int Ages;
        internal readonly int[] Widths, Offsets; // each channel's number of symbols, and its first row
        internal readonly int[] Contexts; // for each channel or none: a place among the last step's symbols, then this one's
        internal readonly double[][] Bins; // of each number, and then of any gap
        internal readonly bool Gaps;
        internal readonly int[][] Levels;
        internal readonly int Idle;
        internal readonly double Fingerprint, Tick, Pause;
        internal readonly Dictionary<string, double>[] Sections;
        readonly string[] patterns;
        readonly int[] patternCodes;
        readonly Dictionary<string, int> codes;

        public Model(
            double fingerprint, string[] states, string[] actions, string[] numbers, Trigger[] triggers,
            double[] start, double[] transition, double[] ending, double[] emission, int[] widths, int[] offsets,
            int[] contexts, double[][] bins, int[][] levels, string[] patterns, int[] patternCodes,
            double tick, double pause, string[][] sectionNames, double[][] sectionWeights)
        {
            (Fingerprint, States, Actions, Triggers) = (fingerprint, states, actions, triggers);
            (Start, Transition, Levels, Tick, Pause) = (start, transition, levels, tick, pause);
            (Ending, Ages) = (ending, ending.Length / states.Length);
            (Widths, Offsets, Contexts) = (widths, offsets, contexts);
            (Numbers, Bins, Gaps) = (numbers, bins, bins.Length > numbers.Length);
            (this.patterns, this.patternCodes) = (patterns, patternCodes);
            LogEmission = Array.ConvertAll(emission, Math.Log);
            Idle = Array.IndexOf(actions, "idle");
            codes = Enumerable.Range(0, actions.Length).ToDictionary(code => actions[code]);
            Sections = sectionNames.Zip(sectionWeights, (names, weights) =>
                Enumerable.Range(0, names.Length).ToDictionary(k => names[k], k => weights[k])).ToArray();
        }

        /// <summary>A raw event's position among the actions, or Unknown, or Ignored.</summary>
        public int Code(string? rawEvent)
        {
            if (rawEvent == null) return Unknown;
            for (int k = 0; k < patterns.Length; k++)
                if (Matches(patterns[k], rawEvent)) return patternCodes[k];
            return codes.TryGetValue(rawEvent, out int code) ? code : Unknown;
        }

        public int IndexOf(string state)
        {
            for (int j = 0; j < States.Count; j++)
                if (States[j] == state) return j;
            throw new ArgumentException($"there is no state \"{state}\"; there are {string.Join(", ", States)}");
        }

        internal void Check(double[] saved, int size, string kind)
        {
            if (saved == null || saved.Length != 1 + size || saved[0] != Fingerprint || !saved.All(double.IsFinite))
                throw new ArgumentException($"this is not a saved {kind} of this model");
        }

        // A * stands for anything. After a miss, the last * takes one more character.
        static bool Matches(string pattern, string text)
        {
            int p = 0, t = 0, star = -1, taken = 0;
            while (t < text.Length)
            {
                if (p < pattern.Length && pattern[p] == '*') { star = ++p; taken = t; }
                else if (p < pattern.Length && pattern[p] == text[t]) { p++; t++; }
                else if (star >= 0) { p = star; t = ++taken; }
                else return false;
            }
            while (p < pattern.Length && pattern[p] == '*') p++;
            return p == pattern.Length;
        }
    }

    /// <summary>The forward algorithm. It keeps the belief as logs, so no state is lost however long play goes on.</summary>
    public sealed class Tracker
    {
        const double SafeSum = 1e-280; // Terms that underflow cannot matter to a sum above this.
        const double LogZero = -1e308; // in saved states, since JSON has no infinity

        readonly Model model;
        readonly int count, ages, stages;
        readonly double[] belief, leaving, scores;
        readonly double[] logs; // the belief in each stage, then the next step's prediction

        public Tracker(Model model)
        {
            (this.model, count, ages, stages) = (model, model.States.Count, model.Ages, model.Ending.Length);
            (belief, leaving) = (new double[count], new double[count]);
            (scores, logs) = (new double[stages], new double[2 * stages]);
            Reset();
        }

        public ReadOnlySpan<double> Belief => belief;

        public void Reset()
        {
            Array.Fill(logs, double.NegativeInfinity);
            for (int j = 0; j < count; j++)
            {
                belief[j] = model.Start[j];
                logs[j * ages] = logs[stages + j * ages] = Math.Log(belief[j]);
            }
        }

        /// <summary>Take in a row of the emissions for each channel, or -1 if missing. False if the model rules them out.</summary>
        public bool Step(ReadOnlySpan<int> rows)
        {
            double best = double.NegativeInfinity;
            for (int j = 0, s = 0; j < count; j++)
            {
                double evidence = 0;
                foreach (int row in rows)
                    if (row >= 0) evidence += model.LogEmission[row * count + j];
                for (; s < (j + 1) * ages; s++)
                {
                    scores[s] = logs[stages + s] + evidence;
                    best = Math.Max(best, scores[s]);
                }
            }
            if (double.IsNegativeInfinity(best)) return false;

            double total = 0;
            for (int s = 0; s < stages; s++)
            {
                logs[s] = scores[s] - best;
                scores[s] = Math.Exp(logs[s]);
                total += scores[s];
            }
            double logTotal = Math.Log(total);
            for (int j = 0, s = 0; j < count; j++)
            {
                belief[j] = leaving[j] = 0;
                for (; s < (j + 1) * ages; s++)
                {
                    logs[s] -= logTotal;
                    belief[j] += scores[s] / total;
                    leaving[j] += scores[s] / total * model.Ending[s];
                    if (s > j * ages) logs[stages + s] = logs[s - 1] + Math.Log(1 - model.Ending[s - 1]);
                }
            }
            for (int j = 0; j < count; j++)
            {
                double mass = 0;
                for (int i = 0; i < count; i++) mass += leaving[i] * model.Transition[i * count + j];
                logs[stages + j * ages] = mass > SafeSum ? Math.Log(mass) : PredictInLogs(j);
            }
            return true;
        }

        public double[] Save() => logs.Select(log => Math.Max(log, LogZero)).Prepend(model.Fingerprint).ToArray();

        public void Restore(double[] saved)
        {
            model.Check(saved, logs.Length, "tracker");
            for (int k = 0; k < logs.Length; k++)
                logs[k] = saved[k + 1] <= LogZero ? double.NegativeInfinity : saved[k + 1];
            Array.Clear(belief, 0, count);
            for (int s = 0; s < stages; s++) belief[s / ages] += Math.Exp(logs[s]);
        }

        double PredictInLogs(int j)
        {
            double best = double.NegativeInfinity, total = 1;
            for (int s = 0; s < stages; s++)
            {
                double term = logs[s] + Math.Log(model.Ending[s]) + Math.Log(model.Transition[s / ages * count + j]);
                if (term > best) (total, best) = (total * Math.Exp(best - term) + 1, term);
                else if (!double.IsNegativeInfinity(term)) total += Math.Exp(term - best);
            }
            return best + Math.Log(total);
        }
    }

    /// <summary>Follows one player. Times are in seconds, on any clock; one that runs backwards stands still.</summary>
    public sealed class Director
    {
        const double Second = 1e6; // Time is counted in whole microseconds, as it is in fitting.

        // The memory holds these; the open tick's count of each action; three numbers for each trigger; the open
        // tick's bin of each number; and, if there are contexts, the last step's symbols.
        const int Started = 0, Origin = 1, Latest = 2, Tick = 3, Heard = 4, Leader = 5, Counts = 6;
        const int Run = 0, Spent = 1, Wait = 2;

        public readonly Model Model;
        public readonly RegimeChain? Regimes;
        readonly Tracker tracker;
        readonly double[] memory;
        readonly int[] symbols, rows;
        readonly int watches, bins, before;
        int fired;

        /// <summary>Triggers that nudge do so to <paramref name="regimes"/>.</summary>
        public Director(Model model, RegimeChain? regimes = null)
        {
            foreach (Trigger trigger in model.Triggers)
                if (trigger.Nudge != null) regimes?.Model.IndexOf(trigger.Nudge);
            (Model, Regimes, tracker) = (model, regimes, new Tracker(model));
            watches = Counts + (model.Tick > 0 ? model.Actions.Count : 0);
            bins = watches + 3 * model.Triggers.Count;
            before = bins + (model.Tick > 0 ? model.Numbers.Count : 0);
            memory = new double[before + model.Contexts.Length];
            (symbols, rows) = (new int[model.Widths.Length], new int[model.Widths.Length]);
            Reset();
        }

        /// <summary>Raised with a trigger's name.</summary>
        public event Action<string>? Triggered;

        /// <summary>The probability of each state after the last whole step.</summary>
        public ReadOnlySpan<double> Belief => tracker.Belief;

        /// <summary>Whether the model could make nothing of the last event, and counted it as missing.</summary>
        public bool Unknown { get; private set; }

        /// <summary>The likeliest state.</summary>
        public string Mode
        {
            get
            {
                int best = 0;
                for (int j = 1; j < Belief.Length; j++)
                    if (Belief[j] > Belief[best]) best = j;
                return Model.States[best];
            }
        }

        public double Probability(string mode) => Belief[Model.IndexOf(mode)];

        /// <summary>Begin a new sequence, as a long pause does.</summary>
        public void Reset()
        {
            tracker.Reset();
            Array.Clear(memory, 0, bins);
            memory.AsSpan(bins).Fill(Model.Unknown);
            memory[Leader] = Model.Unknown;
        }

        /// <summary>Take in a raw event, and return how many triggers fired. A model with ticks needs the time.</summary>
        public int Observe(string? rawEvent, double time = double.NaN, ReadOnlySpan<double> numbers = default)
        {
            (fired, Unknown) = (0, false);
            int code = Model.Code(rawEvent);
            if (code == Model.Ignored) return 0;
            bool timed = Model.Tick > 0 || ((Model.Pause > 0 || Model.Gaps) && double.IsFinite(time));
            double gap = timed ? KeepTime(Microseconds(time)) : double.NaN;
            Unknown |= code == Model.Unknown;
            if (Model.Tick > 0)
            {
                CloseBefore(memory[Latest]);
                Hear(code);
            }
            for (int k = 0, c = symbols.Length - Model.Bins.Length; k < Model.Bins.Length; k++, c++)
            {
                symbols[c] = Bin(Model.Bins[k], k == Model.Numbers.Count ? gap : k < numbers.Length ? numbers[k] : double.NaN);
                if (Model.Tick > 0 && symbols[c] != Model.Unknown) memory[bins + k] = symbols[c];
            }
            if (Model.Tick == 0)
            {
                symbols[0] = code;
                Step();
            }
            return fired;
        }

        /// <summary>Let time pass, so that the ticks of a player who does nothing count too. Call it every frame.</summary>
        public int Advance(double time)
        {
            (fired, Unknown) = (0, false);
            if (Model.Tick == 0) return 0;
            double now = Microseconds(time);
            if (memory[Started] != 0) CloseBefore(Math.Min(now, memory[Latest] + Model.Pause));
            return fired;
        }

        /// <summary>Count the last tick's events without waiting for its end.</summary>
        public int Finish()
        {
            (fired, Unknown) = (0, false);
            if (memory[Heard] != 0) Close();
            return fired;
        }

        /// <summary>Plain numbers, which Python and JavaScript can restore too. The regime chain is saved on its own.</summary>
        public double[] Save() => memory.Prepend(Model.Fingerprint).Concat(tracker.Save().Skip(1)).ToArray();

        public void Restore(double[] saved)
        {
            Model.Check(saved, memory.Length + 2 * Model.Ending.Length, "director");
            tracker.Restore(saved.Skip(1 + memory.Length).Prepend(saved[0]).ToArray());
            Array.Copy(saved, 1, memory, 0, memory.Length);
        }

        static double Microseconds(double time) => double.IsFinite(time)
            ? Math.Floor(time * Second + 0.5)
            : throw new ArgumentException("a model with ticks needs the time in seconds");

        static int Bin(double[] edges, double value)
        {
            int bin = 0;
            while (bin < edges.Length && value >= edges[bin]) bin++;
            return double.IsNaN(value) ? Model.Unknown : bin;
        }

        // Returns the seconds since the sequence's last event, or NaN at its first.
        double KeepTime(double now)
        {
            if (memory[Started] != 0 && Model.Pause > 0 && now - memory[Latest] > Model.Pause)
            {
                if (memory[Heard] != 0) Close();
                Reset();
            }
            double gap = memory[Started] == 0 ? double.NaN : Math.Max(now - memory[Latest], 0) / Second;
            if (memory[Started] == 0) (memory[Started], memory[Origin], memory[Latest]) = (1, now, now);
            memory[Latest] = Math.Max(memory[Latest], now);
            return gap;
        }

        void Hear(int code)
        {
            memory[Heard] = 1;
            if (code == Model.Unknown) return;
            memory[Counts + code]++;
            int leader = (int)memory[Leader];
            if (leader == Model.Unknown || memory[Counts + code] > memory[Counts + leader]) memory[Leader] = code;
        }

        void CloseBefore(double now)
        {
            while (memory[Tick] < Math.Floor((now - memory[Origin]) / Model.Tick)) Close();
        }

        void Close()
        {
            int[][] levels = Model.Levels;
            symbols[0] = memory[Heard] != 0 ? (int)memory[Leader] : Model.Idle;
            for (int c = 0; c < levels.Length; c++)
            {
                int level = 0;
                while (level < levels[c].Length && memory[Counts + c] >= levels[c][level]) level++;
                symbols[c] = level;
            }
            for (int k = bins, c = Math.Max(levels.Length, 1); k < before; k++, c++)
                (symbols[c], memory[k]) = ((int)memory[k], Model.Unknown);
            memory[Tick]++;
            Array.Clear(memory, Heard, watches - Heard);
            memory[Leader] = Model.Unknown;
            Step();
        }

        void Step()
        {
            int[] contexts = Model.Contexts;
            for (int c = 0; c < symbols.Length; c++)
            {
                int at = c < contexts.Length ? contexts[c] : -1;
                int given = at < 0 ? Model.Unknown : at < symbols.Length ? (int)memory[before + at] : symbols[at - symbols.Length];
                rows[c] = symbols[c] == Model.Unknown ? Model.Unknown : Model.Offsets[c] + (given + 1) * Model.Widths[c] + symbols[c];
            }
            for (int c = 0; c < contexts.Length; c++) memory[before + c] = symbols[c];
            if (!tracker.Step(rows))
            {
                tracker.Step(ReadOnlySpan<int>.Empty); // The model rules it out, but the game goes on.
                Unknown = true;
            }
            for (int k = 0; k < Model.Triggers.Count; k++)
            {
                Trigger trigger = Model.Triggers[k];
                if (!Fires(trigger, memory.AsSpan(watches + 3 * k, 3))) continue;
                fired++;
                if (trigger.Nudge != null) Regimes?.Nudge(trigger.Nudge, trigger.Strength);
                Triggered?.Invoke(trigger.Name);
            }
        }

        bool Fires(Trigger trigger, Span<double> watch)
        {
            double probability = Belief[trigger.Mode];
            watch[Run] = probability > trigger.Above ? Math.Min(watch[Run] + 1, trigger.Steps) : 0;
            watch[Wait] = Math.Max(watch[Wait] - 1, 0);
            if (probability <= trigger.Release) watch[Spent] = 0;
            if (watch[Spent] != 0 || watch[Wait] != 0 || watch[Run] < trigger.Steps) return false;
            watch[Spent] = 1;
            watch[Wait] = trigger.Cooldown;
            return true;
        }
    }

    /// <summary>A model's states run forward. The same seed and nudges give the same states as in Python and JavaScript.</summary>
    public sealed class RegimeChain
    {
        public readonly Model Model;
        readonly double[] row, pull; // The next draw is from keep times the state's row, plus pull.
        double keep = 1;
        uint counter;
        int stage;

        public RegimeChain(Model model, uint seed = 0)
        {
            (Model, pull, counter) = (model, new double[model.States.Count], Chance.Mixed(seed));
            row = new double[pull.Length];
            stage = Draw(model.Start) * model.Ages;
        }

        public int Index => stage / Model.Ages;

        public string State => Model.States[Index];

        /// <summary>This state's section weights for an endless level.</summary>
        public IReadOnlyDictionary<string, double> Sections => Model.Sections[Index];

        /// <summary>Move on, and return the new state.</summary>
        public string Step()
        {
            int state = Index;
            for (int j = 0; j < row.Length; j++) row[j] = Model.Ending[stage] * Model.Transition[state * row.Length + j];
            row[state] += 1 - Model.Ending[stage];
            int next = Draw(row);
            stage = next == state ? Math.Min(stage + 1, (state + 1) * Model.Ages - 1) : next * Model.Ages;
            return State;
        }

        /// <summary>Send the next step to a state with this probability; otherwise it goes as it would have.</summary>
        public void Nudge(string state, double strength = 0.5)
        {
            int target = Model.IndexOf(state);
            if (!(strength >= 0 && strength <= 1)) throw new ArgumentException("a nudge's strength must be from 0 to 1");
            keep *= 1 - strength;
            for (int j = 0; j < pull.Length; j++) pull[j] *= 1 - strength;
            pull[target] += strength;
        }

        public double[] Save() => new[] { Model.Fingerprint, counter, stage, keep }.Concat(pull).ToArray();

        public void Restore(double[] saved)
        {
            Model.Check(saved, 3 + pull.Length, "regime chain");
            (counter, stage, keep) = ((uint)saved[1], (int)saved[2], saved[3]);
            Array.Copy(saved, 4, pull, 0, pull.Length);
        }

        int Draw(double[] chances)
        {
            counter = unchecked(counter + Chance.Stride);
            double left = Chance.Mixed(counter) / 4294967296.0;
            int chosen = 0;
            for (int state = 0; state < pull.Length; state++)
            {
                double chance = keep * chances[state] + pull[state];
                if (chance > 0 && left >= 0) (left, chosen) = (left - chance, state);
                pull[state] = 0;
            }
            keep = 1;
            return chosen;
        }
    }

    // The one random generator: a counter that goes up by Stride, and is then mixed.
    static class Chance
    {
        internal const uint Stride = 0x9E3779B9;

        // MurmurHash3's finaliser.
        internal static uint Mixed(uint bits)
        {
            bits = unchecked((bits ^ bits >> 16) * 0x85EBCA6B);
            bits = unchecked((bits ^ bits >> 13) * 0xC2B2AE35);
            return bits ^ bits >> 16;
        }
    }
}
