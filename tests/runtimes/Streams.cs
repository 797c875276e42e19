// Answers the scripts of streams.py: Streams CASE...
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.Json;
using System.Text.Json.Nodes;
using Undertile;

static JsonNode Whole(LevelObject item)
{
    var node = JsonNode.Parse(item.Json);
    (node["layer"], node["x"], node["y"], node["place"]) = (item.Layer, item.X, item.Y, item.Place);
    return node;
}

foreach (string name in args)
{
    var holder = typeof(Model).Assembly.GetType($"Undertile.{name}Model", throwOnError: true, ignoreCase: true);
    var model = (LevelModel)holder.GetField("Instance").GetValue(null);
    LevelStream level = null;

    object Answer(string[] call)
    {
        switch (call[0])
        {
            case "new": level = new LevelStream(model, uint.Parse(call[1])); break;
            case "finish": level.Finish(); break;
            case "save": return level.Save();
            case "restore": level.Restore(call.Skip(1).Select(double.Parse).ToArray()); break;
            case "next":
                if (level.Next(int.Parse(call[1])) is not Chunk chunk) return null;
                var (column, finished) = (chunk.Column, chunk.Finished);
                if (chunk.Rows.Length > 0) return new { column, rows = chunk.Rows, finished };
                return new { column, layers = chunk.Layers, objects = chunk.Objects.Select(Whole), finished };
            case "steer":
                var tables = call.Skip(2).Chunk(3).GroupBy(triple => triple[0])
                    .ToDictionary(table => table.Key, table => table.ToDictionary(each => each[1], each => double.Parse(each[2])));
                double? temperature = call[1] == "" ? null : double.Parse(call[1]);
                try { level.Steer(tables.GetValueOrDefault("sections"), tables.GetValueOrDefault("tags"), temperature); }
                catch (ArgumentException) { return false; }
                break;
        }
        return true;
    }
    var answers = File.ReadLines($"{name}.script").Select(line => Answer(line.Split('\t'))).ToList();
    File.WriteAllText($"{name}.answers", JsonSerializer.Serialize(answers));
}
