// Answers a conformance script, then measures what its calls allocate: node replay.mjs CASE...
import { readFileSync, writeFileSync } from "node:fs";
import { GCProfiler, getHeapStatistics } from "node:v8";
import { Director, RegimeChain } from "./undertile.mjs";

const numbers = (text) => text.split(",").map(Number);

for (const name of process.argv.slice(2)) {
  const { default: model } = await import(`./${name}.mjs`);
  const regimes = new RegimeChain(model, 4_000_000_000), director = new Director(model, regimes);
  const script = readFileSync(`${name}.script`, "utf8").split("\n").map((line) => line.split("\t"));
  let fired = [];
  director.onTrigger = (trigger) => fired.push(trigger);

  const answers = script.map(([call, a, b, ...rest]) => {
    let count = null;
    fired = [];
    if (call === "save") return `saved\t${[...director.save(), ...regimes.save()]}`;
    if (call === "observe") count = director.observe(a, Number(b), rest.map(Number));
    if (call === "advance") count = director.advance(Number(a));
    if (call === "finish") count = director.finish();
    if (call === "reset") director.reset();
    if (call === "step") regimes.step();
    if (call === "nudge") regimes.nudge(a, Number(b));
    if (call === "restore") director.restore(numbers(a)), regimes.restore(numbers(b));
    if ((count ?? 0) !== fired.length) throw new Error("the count of triggers is wrong");
    const unknown = Number(count !== null && director.unknown), sections = Object.keys(regimes.sections).length;
    return `${fired.join("+")} ${unknown} ${director.mode} ${regimes.state} ${sections}\t${director.belief}`;
  });
  writeFileSync(`${name}.answers`, answers.join("\n"));

  // The times are boxed beforehand, as the elements of a mixed array, so that only the runtime can allocate.
  const calls = script.filter(([call]) => call === "observe")
    .flatMap(([, event, time, ...rest]) => [event, Number(time), Float64Array.from(rest)]);
  director.onTrigger = () => {};
  const run = () => {
    director.reset();
    for (let k = 0; k < calls.length; k += 3) {
      director.observe(calls[k], calls[k + 1], calls[k + 2]);
      director.advance(calls[k + 1]);
      regimes.step();
    }
  };
  let least = Infinity; // The engine itself allocates until it has compiled the code.
  for (let round = 0; round < 12; round++) {
    const profiler = new GCProfiler();
    profiler.start();
    const before = getHeapStatistics().used_heap_size;
    run();
    const grown = getHeapStatistics().used_heap_size - before;
    if (!profiler.stop().statistics.length) least = Math.min(least, grown);
  }
  writeFileSync(`${name}.bytes`, String(least / (calls.length / 3)));
}
