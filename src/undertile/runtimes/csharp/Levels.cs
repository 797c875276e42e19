// Endless levels: a walk on tables that `undertile export` made, step for step as Python's stream takes it.

namespace Undertile
{
    /// <summary>An object of a chunk, in pixels from the chunk's corner. Json has all of it, as it is in its column.</summary>
    public sealed class LevelObject
    {
        public readonly string Layer, Type, Tile, Json;
        public readonly double Width, Height;
        public double X { get; private set; }
        public double Y { get; private set; }

        /// <summary>Its column, counted from the chunk's left or top.</summary>
        public int Place { get; private set; }

        public LevelObject(string layer, string type, string tile, double x, double y, double width, double height, string json)
        {
            (Layer, Type, Tile, Json) = (layer, type, tile, json);
            (X, Y, Width, Height) = (x, y, width, height);
        }

        internal LevelObject At(int place, int right, int down) =>
            new LevelObject(Layer, Type, Tile, X + place * right, Y + place * down, Width, Height, Json) { Place = place };
    }

    /// <summary>A text level's chunk has Rows. A Tiled or LDtk one has Layers, each as [y][x], and Objects.</summary>
    public sealed class Chunk
    {
        public long Column { get; internal set; }
        public bool Finished { get; internal set; }
        public string[] Rows { get; internal set; } = Array.Empty<string>();
        public Dictionary<string, string[][]> Layers { get; } = new Dictionary<string, string[][]>();
        public List<LevelObject> Objects { get; } = new List<LevelObject>();
    }

    /// <summary>A level model. It never changes, so any number of streams and threads can share one.</summary>
    public sealed class LevelModel
    {
        public readonly IReadOnlyList<string> Sections, Tags;
        public readonly bool CanFinish;
        internal readonly double Fingerprint;
        internal readonly int Cap, Size, Start, End; // Start comes before any opening, and End after a finish.
        internal readonly int[] Starts, Targets, Costs, Live, Section, NearSections, NearTags, ToFinish;
        internal readonly int[] Looks, Lasting, Repeats, Vouched;
        internal readonly HashSet<int> Copies;
        readonly int breadth, pixels;
        readonly bool vertical, backward;
        readonly string[] layers, tiles;
        readonly LevelObject[] objects;
        readonly int[] columns, cells, objectStarts, objectIds;

        public LevelModel(
            double fingerprint, string[] sections, string[] tags, int cap, bool canFinish, int breadth, bool vertical,
            bool backward, int pixels, string[] layers, string[] tiles, LevelObject[] objects, string starts,
            string targets, string costs, string live, string section, string nearSections, string nearTags,
            string toFinish, string looks, string lasting, string repeats, string vouched, string copies,
            string columns, string cells, string objectStarts, string objectIds)
        {
            (Fingerprint, Sections, Tags, Cap, CanFinish) = (fingerprint, sections, tags, cap, canFinish);
            (this.breadth, this.vertical, this.backward, this.pixels) = (breadth, vertical, backward, pixels);
            (this.layers, this.tiles, this.objects) = (layers, tiles, objects);
            (Starts, Targets, Costs, Live) = (Unpacked(starts), Unpacked(targets), Unpacked(costs), Unpacked(live));
            (Section, NearSections, NearTags) = (Unpacked(section), Unpacked(nearSections), Unpacked(nearTags));
            (ToFinish, Looks, Lasting) = (Unpacked(toFinish), Unpacked(looks), Unpacked(lasting));
            (Repeats, Vouched, Copies) = (Unpacked(repeats), Unpacked(vouched), new HashSet<int>(Unpacked(copies)));
            (this.columns, this.cells) = (Unpacked(columns), Unpacked(cells));
            (this.objectStarts, this.objectIds) = (Unpacked(objectStarts), Unpacked(objectIds));
            (Size, Start, End) = (Live.Length, Live.Length - 2, Live.Length - 1);
        }

        // The columns of some states, upright.
        internal Chunk ChunkOf(List<int> states)
        {
            int[] shown = states.ConvertAll(state => columns[state]).ToArray();
            if (backward) Array.Reverse(shown);
            var chunk = new Chunk();
            if (layers.Length == 0) chunk.Rows = Array.ConvertAll(Grid(shown, 0), row => string.Concat(row));
            for (int layer = 0; layer < layers.Length; layer++) chunk.Layers[layers[layer]] = Grid(shown, layer);
            for (int place = 0; place < shown.Length; place++)
                for (int k = objectStarts[shown[place]]; k < objectStarts[shown[place] + 1]; k++)
                    chunk.Objects.Add(objects[objectIds[k]].At(place, vertical ? 0 : pixels, vertical ? pixels : 0));
            return chunk;
        }

        string[][] Grid(int[] shown, int layer)
        {
            int depth = Math.Max(layers.Length, 1);
            var rows = new string[vertical ? shown.Length : breadth][];
            for (int y = 0; y < rows.Length; y++)
            {
                string[] row = rows[y] = new string[vertical ? breadth : shown.Length];
                for (int x = 0; x < row.Length; x++)
                    row[x] = tiles[cells[(shown[vertical ? y : x] * depth + layer) * breadth + (vertical ? x : y)]];
            }
            return rows;
        }

        // A table in base64: how many bytes a number takes, and then the numbers, low byte first.
        static int[] Unpacked(string text)
        {
            byte[] bytes = Convert.FromBase64String(text);
            var numbers = new int[(bytes.Length - 1) / bytes[0]];
            for (int k = 0, at = 1; k < numbers.Length; k++)
                for (int shift = 0; shift < 8 * bytes[0]; shift += 8) numbers[k] |= bytes[at++] << shift;
            return numbers;
        }
    }

    /// <summary>One endless level. Its columns depend on the seed and on where it was steered, not on the size of its chunks.</summary>
    public sealed class LevelStream
    {
        public readonly LevelModel Model;
        readonly Walk walk;
        List<int> path = new List<int>(); // the last states, of which `unused` are still to be given out
        double[] weights, amounts;
        double temperature = 1;
        uint seed;
        int unused;
        bool finishing;

        public LevelStream(LevelModel model, uint seed = 0)
        {
            (Model, this.seed, walk) = (model, seed, new Walk(model));
            (weights, amounts) = (model.Sections.Select(_ => 1.0).ToArray(), new double[model.Tags.Count]);
            Turn();
        }

        /// <summary>The number of the next chunk's first column.</summary>
        public long Column { get; private set; }

        public bool Finished => unused > 0 && path[path.Count - unused] == Model.End;

        /// <summary>Change what comes next. What is not given stays as it was.</summary>
        public void Steer(
            IReadOnlyDictionary<string, double>? sections = null, IReadOnlyDictionary<string, double>? tags = null,
            double? temperature = null)
        {
            double[] given = sections == null ? weights : ByName(sections, Model.Sections, 1, "section");
            double most = Math.Abs(given.Max()), warmth = temperature ?? this.temperature;
            double[] shares = Array.ConvertAll(given, weight => weight / most);
            double[] wanted = tags == null ? amounts : ByName(tags, Model.Tags, 0, "tag");
            Check(shares, wanted, warmth);
            bool same = shares.SequenceEqual(weights) && wanted.SequenceEqual(amounts) && warmth == this.temperature;
            (weights, amounts, this.temperature) = (shares, wanted, warmth);
            if (!same && !finishing) Turn();
        }

        /// <summary>Make for a finish, whatever the steering. The chunk that gets there is the last, and may be shorter.</summary>
        public void Finish()
        {
            if (!Model.CanFinish)
                throw new InvalidOperationException("this stream cannot finish: no approved finish can follow its columns");
            if (finishing) return;
            finishing = true;
            Turn();
        }

        /// <summary>The next chunk, or null after the last.</summary>
        public Chunk? Next(int count = Walk.Block)
        {
            if (count < 1) throw new ArgumentException("a chunk must have 1 column or more");
            if (Finished) return null;
            int given = path.Count - unused;
            while (path.Count < given + count + (finishing ? 1 : 0)) // One more shows whether this chunk is the last.
                walk.Extend(path, unchecked(Chance.Mixed(Chance.Mixed(seed) + (uint)(Column + path.Count - given + 1) * Chance.Stride)));
            List<int> states = path.GetRange(given, count);
            states.RemoveAll(state => state == Model.End);
            unused = path.Count - given - states.Count;
            path.RemoveRange(0, Math.Max(path.Count - unused - Walk.KeptStates, 0));
            Chunk chunk = Model.ChunkOf(states);
            (chunk.Column, chunk.Finished) = (Column, Finished);
            Column += states.Count;
            return chunk;
        }

        public double[] Save() => new[] { Model.Fingerprint, seed, Column, unused, finishing ? 1 : 0, temperature }
            .Concat(weights).Concat(amounts).Concat(path.Select(state => (double)state)).ToArray();

        public void Restore(double[] saved)
        {
            int firstTag = 6 + weights.Length, firstState = firstTag + amounts.Length;
            bool GoesOn(int state) => saved[4] > 0
                ? Model.CanFinish && state != Model.Start && Model.Starts[state] < Model.Starts[state + 1] : Model.Live[state] > 0;
            if (saved == null || saved.Length < firstState || saved[0] != Model.Fingerprint
                || !saved[1..5].All(number => number >= 0 && number <= uint.MaxValue) || saved[3] > saved.Length - firstState
                || !saved[firstState..].All(state => state >= 0 && state < Model.Size)
                || !saved[firstState..].TakeLast((int)saved[3] + 1).All(state => GoesOn((int)state)))
                throw new ArgumentException("this is not a saved stream of this model");
            Check(saved[6..firstTag], saved[firstTag..firstState], saved[5]);
            (seed, Column, unused, finishing) = ((uint)saved[1], (long)saved[2], (int)saved[3], saved[4] > 0);
            (temperature, weights, amounts) = (saved[5], saved[6..firstTag], saved[firstTag..firstState]);
            path = saved[firstState..].Select(state => (int)state).ToList();
            walk.Steer(weights, amounts, temperature, finishing);
        }

        // Drop what was drawn ahead, so that a change counts from the next column.
        void Turn()
        {
            path.RemoveRange(path.Count - unused, unused);
            unused = 0;
            walk.Steer(weights, amounts, temperature, finishing);
        }

        static double[] ByName(IReadOnlyDictionary<string, double> given, IReadOnlyList<string> names, double otherwise, string kind)
        {
            foreach (string name in given.Keys.Where(name => !names.Contains(name)))
                throw new ArgumentException($"there is no {kind} \"{name}\"; there are {string.Join(", ", names)}");
            return names.Select(name => given.TryGetValue(name, out double number) ? number : otherwise).ToArray();
        }

        static void Check(double[] weights, double[] amounts, double temperature)
        {
            if (!(weights.All(weight => weight >= 0) && weights.Max() == 1))
                throw new ArgumentException("section weights must be 0 or more, and not all 0");
            if (!amounts.All(amount => Math.Abs(amount) <= 10)) throw new ArgumentException("amounts must be from -10 to 10");
            if (!(temperature >= 0.1 && temperature <= 10)) throw new ArgumentException("the temperature must be from 0.1 to 10");
        }
    }

    // Draws blocks of states. It keeps nothing between them but the steering.
    sealed class Walk
    {
        internal const int Block = 32, KeptStates = 64;
        const int ShortestSection = 16, FurthestBack = 64, Patience = 50, ChangeCost = 61, TagSteps = 4, Span = 2000;
        const int Base = 0x01000193, Copy = 1, ShortSection = 2, Monotony = 4;
        const double Stale = 0.1, Rare = 1e-4;
        static readonly double[] Weights = new double[2 * Span + 1]; // by cost

        readonly LevelModel model;
        readonly int power = 1; // takes the oldest column out of a rolling hash
        // Before each column: the rolling hash, and how long the drawn run, the section and the look have lasted.
        readonly int[] path, hashes, drawn, held, alike;
        readonly int[] seen; // the last column of each state
        readonly double[] sums;
        (double Factor, int First)[] pulls = { }, tilts = { };
        double least, temperature;
        bool finishing;

        static Walk()
        {
            Weights[0] = 1;
            for (int cost = 1; cost < Weights.Length; cost++) Weights[cost] = Weights[cost - 1] * Math.Sqrt(Math.Sqrt(Math.Sqrt(0.5)));
        }

        internal Walk(LevelModel model)
        {
            int length = KeptStates + Block + Math.Max(model.Cap, ShortestSection) + 1;
            (this.model, seen, sums) = (model, new int[model.Size], new double[model.Size]);
            (path, hashes, drawn, held, alike) = (new int[length], new int[length], new int[length], new int[length], new int[length]);
            for (int k = 0; k <= model.Cap; k++) power = unchecked(power * Base);
        }

        internal void Steer(double[] weights, double[] amounts, double temperature, bool finishing)
        {
            (double, int)[] Terms(IEnumerable<double> factors) =>
                factors.Select((factor, row) => (factor, row * model.Size)).Where(term => term.factor != 0).ToArray();
            (least, this.temperature, this.finishing) = (weights.Min(), temperature, finishing);
            pulls = Terms(weights.Select(weight => weight - least));
            tilts = Terms(amounts.Append(1 - 1 / temperature).Select(amount => amount / TagSteps));
        }

        // Add a block. If a check fails, back up, by k columns or more with a chance of 1/k, and in the end waive it.
        internal void Extend(List<int> states, uint counter)
        {
            int known = Math.Min(states.Count, KeptStates), given = Math.Max(known, 1);
            int length = known + Block + Math.Max(model.Cap, ShortestSection), shortest = least > 0 && !finishing ? ShortestSection : 1;
            uint Lot() => Chance.Mixed(counter = unchecked(counter + Chance.Stride));
            states.CopyTo(states.Count - known, path, 0, known);
            if (known == 0) path[0] = Pick(model.Start, 0, counter, false);
            for (int t = 0, floor = given, furthest = 0, stalls = 0, waived = 0; t < length;)
            {
                if (t >= given) path[t] = Pick(path[t - 1], t, Lot(), 4 * stalls > Patience || (waived & Copy) != 0);
                int state = path[t];
                bool stays = t > 0 && model.Lasting[state] == model.Lasting[path[t - 1]];
                seen[state] = t;
                hashes[t + 1] = unchecked(hashes[t] * Base + model.Looks[state]);
                drawn[t + 1] = model.Vouched[state] > 0 ? 0 : drawn[t] + 1;
                held[t + 1] = stays ? held[t] + 1 : 1;
                alike[t + 1] = drawn[t + 1] > 1 && model.Looks[state] == model.Looks[path[t - 1]] ? alike[t] + 1 : 1;
                int broken = t < given ? 0 : (!stays && Math.Min(held[t], length - t) < shortest ? ShortSection : 0)
                    | (alike[t + 1] > model.Repeats[state] ? Monotony : 0) | (Copies(t, state) ? Copy : 0);
                if (t >= furthest) waived &= broken;
                if ((broken & ~waived) == 0)
                {
                    if (++t > furthest) (furthest, stalls) = (t, 0);
                }
                else if (stalls++ < Patience) t = Math.Max(t + 1 - FurthestBack / (1 + (int)(Lot() % FurthestBack)), floor);
                else (waived, furthest, stalls) = (waived | broken, floor = ++t, 0);
            }
            for (int t = known; t < known + Block; t++) states.Add(path[t]);
        }

        // The state at column t, by lot. Once the likely ways have failed, the walk is `stalled`, and tries the others.
        int Pick(int source, int t, uint lot, bool stalled)
        {
            int first = model.Starts[source], stop = model.Starts[source + 1], chosen = first;
            double wanted = 2 * Pull(source), total = 0;
            for (int edge = first; edge < stop; edge++)
            {
                int target = model.Targets[edge];
                double cost = model.Costs[edge], ahead = 1, tilt = 0;
                if (finishing) cost += model.ToFinish[target] - model.ToFinish[source];
                else
                {
                    foreach (var term in tilts) tilt += term.Factor * model.NearTags[term.First + target];
                    ahead = model.Live[target] * Pull(target);
                    cost /= temperature;
                    if (cost > ChangeCost && ahead > wanted && model.Section[target] != model.Section[source]) cost = ChangeCost;
                }
                double weight = Weights[(int)Math.Clamp(cost - tilt + Span, 0, 2 * Span)];
                if (stalled) weight = Math.Sqrt(weight) * (Copies(t, target) ? Rare : 1);
                total += weight * ahead * (seen[target] < t && path[seen[target]] == target ? Stale : 1);
                sums[edge - first] = total;
            }
            while (sums[chosen - first] <= total * (lot / 4294967296.0)) chosen++;
            return model.Targets[chosen];
        }

        // How much the sections ahead of a state are wanted.
        double Pull(int state)
        {
            double pull = least;
            foreach (var term in pulls) pull += term.Factor * Weights[2 * model.NearSections[term.First + state]];
            return pull * pull;
        }

        // Whether a state at column t would end a run that is longer than the cap, and that an approved level has.
        bool Copies(int t, int state) => drawn[t] >= model.Cap && model.Vouched[state] == 0
            && model.Copies.Contains(unchecked(hashes[t] * Base + model.Looks[state] - hashes[t - model.Cap] * power));
    }
}
