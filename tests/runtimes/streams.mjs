// Answers the scripts of streams.py: node streams.mjs CASE...
import { readFileSync, writeFileSync } from "node:fs";
import { LevelStream } from "./undertile.mjs";

for (const name of process.argv.slice(2)) {
  const { default: model } = await import(`./${name}.mjs`);
  let level;
  const calls = {
    new: (seed) => void (level = new LevelStream(model, Number(seed))),
    next: (count) => level.next(Number(count)),
    finish: () => level.finish(),
    save: () => level.save(),
    restore: (...saved) => level.restore(saved.map(Number)),
    steer(temperature, ...triples) {
      const steering = temperature ? { temperature: Number(temperature) } : {};
      for (let k = 0; k < triples.length; k += 3) {
        steering[triples[k]] = { ...steering[triples[k]], [triples[k + 1]]: Number(triples[k + 2]) };
      }
      try {
        level.steer(steering);
      } catch (error) {
        return !(error instanceof RangeError);
      }
    },
  };
  const answers = readFileSync(`${name}.script`, "utf8").split("\n").map((line) => {
    const [call, ...rest] = line.split("\t"), answer = calls[call](...rest);
    return answer === undefined ? true : answer;
  });
  writeFileSync(`${name}.answers`, JSON.stringify(answers));
}
