// Endless levels: a walk on tables that `undertile export` made, step for step as Python's stream takes it.

const BLOCK = 32, KEPT_STATES = 64, SHORTEST_SECTION = 16, FURTHEST_BACK = 64, PATIENCE = 50;
const CHANGE_COST = 61, TAG_STEPS = 4, SPAN = 2000, STALE = 0.1, RARE = 1e-4;
const STRIDE = 0x9e3779b9, BASE = 0x01000193;
const COPY = 1, SHORT_SECTION = 2, MONOTONY = 4;
const WEIGHTS = new Float64Array(2 * SPAN + 1).fill(1); // by cost
for (let cost = 1; cost < WEIGHTS.length; cost++) WEIGHTS[cost] = WEIGHTS[cost - 1] * Math.sqrt(Math.sqrt(Math.sqrt(0.5)));

/** A level model. It never changes, so any number of streams can share one. */
export class LevelModel {
  constructor(data) {
    for (const [key, value] of Object.entries(data)) this[key] = typeof value === "string" ? unpacked(value) : value;
    this.copies = new Set(this.copies);
    this.size = this.live.length;
    this.start = this.size - 2; // the state before any opening
    this.end = this.size - 1; // the state after a finish
    this.power = 1; // takes the oldest column out of a rolling hash
    for (let k = 0; k <= this.cap; k++) this.power = Math.imul(this.power, BASE);
  }
}

/** One endless level. Its columns depend on the seed and on where it was steered, and not on the size of its chunks. */
export class LevelStream {
  constructor(model, seed = 0) {
    if (seed !== seed >>> 0) throw new RangeError("a seed must be a whole number from 0 to 2^32 - 1");
    this.model = model;
    this.column = 0;
    this._seed = seed;
    this._path = []; // the last states, of which `_unused` are still to be given out
    this._unused = 0;
    this._finishing = false;
    this._steering = { weights: model.sections.map(() => 1), amounts: model.tags.map(() => 0), temperature: 1 };
    this._walk = new Walk(model);
    this._walk.steer(this._steering, false);
  }

  get finished() {
    return this._unused > 0 && this._path[this._path.length - this._unused] === this.model.end;
  }

  steer({ sections, tags, temperature } = {}) {
    const { model, _steering: old } = this;
    const weights = sections ? byName(sections, model.sections, 1, "section") : old.weights, most = Math.max(...weights);
    const steering = checked({
      weights: weights.map((weight) => weight / Math.abs(most)),
      amounts: tags ? byName(tags, model.tags, 0, "tag") : old.amounts,
      temperature: temperature ?? old.temperature,
    });
    const before = flat(old);
    this._steering = steering;
    if (!this._finishing && flat(steering).some((number, k) => number !== before[k])) this._turn();
  }

  finish() {
    if (!this.model.canFinish) throw new RangeError("this stream cannot finish: no approved finish can follow its columns");
    if (this._finishing) return;
    this._finishing = true;
    this._turn();
  }

  next(count = BLOCK) {
    if (!Number.isInteger(count) || count < 1) throw new RangeError("a chunk must have 1 column or more");
    if (this.finished) return null;
    const { model, column, _path: path } = this, given = path.length - this._unused;
    while (path.length < given + count + this._finishing) { // One more shows whether this chunk is the last.
      this._walk.extend(path, mixed(mixed(this._seed) + Math.imul(column + path.length - given + 1, STRIDE)));
    }
    const states = path.slice(given, given + count).filter((state) => state !== model.end);
    this.column += states.length;
    this._unused = path.length - given - states.length;
    this._path = path.slice(-KEPT_STATES - this._unused);
    return { column, ...chunkOf(model, states), finished: this.finished };
  }

  save() {
    const { model, _seed, column, _unused, _finishing, _steering, _path } = this;
    return [model.fingerprint, _seed, column, _unused, Number(_finishing), ...flat(_steering), ..._path];
  }

  restore(saved) {
    const { model } = this, [fingerprint, seed, column, unused, finishing, temperature, ...rest] = Array.from(saved ?? []);
    const weights = rest.splice(0, model.sections.length), amounts = rest.splice(0, model.tags.length), path = rest;
    const goesOn = (state) => finishing
      ? model.canFinish && state !== model.start && model.starts[state] < model.starts[state + 1] : model.live[state];
    const sound = fingerprint === model.fingerprint && amounts.length === model.tags.length && unused <= path.length
      && [seed, column, unused, finishing, ...path].every((number) => number === number >>> 0)
      && path.every((state, k) => state < model.size && (k < path.length - unused - 1 || goesOn(state)));
    if (!sound) throw new RangeError("this is not a saved stream of this model");
    this._steering = checked({ weights, amounts, temperature });
    Object.assign(this, { column, _seed: seed, _unused: unused, _finishing: finishing > 0, _path: path });
    this._walk.steer(this._steering, this._finishing);
  }

  /** Drop what was drawn ahead, so that a change counts from the next column. */
  _turn() {
    this._path.length -= this._unused;
    this._unused = 0;
    this._walk.steer(this._steering, this._finishing);
  }
}

/** Draws blocks of states. It keeps nothing between them but the steering. */
class Walk {
  constructor(model) {
    const length = KEPT_STATES + BLOCK + Math.max(model.cap, SHORTEST_SECTION) + 1;
    this.model = model;
    // Before each column: the rolling hash, and how long the drawn run, the section and the look have lasted.
    for (const name of ["path", "hashes", "drawn", "held", "alike"]) this[name] = new Int32Array(length);
    this.seen = new Int32Array(model.size); // the last column of each state
    this.sums = new Float64Array(model.size);
  }

  steer({ weights, amounts, temperature }, finishing) {
    const { size } = this.model, least = Math.min(...weights);
    const terms = (factors) => factors.flatMap((factor, row) => (factor ? [{ factor, first: row * size }] : []));
    this.pulls = terms(weights.map((weight) => weight - least));
    this.tilts = terms([...amounts, 1 - 1 / temperature].map((amount) => amount / TAG_STEPS));
    this.least = least;
    this.temperature = temperature;
    this.finishing = finishing;
    this.shortest = least && !finishing ? SHORTEST_SECTION : 1;
  }

  /** Add a block. If a check fails, back up, by k columns or more with a chance of 1/k, and in the end waive it. */
  extend(states, counter) {
    const { looks, lasting, repeats, vouched, cap, start } = this.model, { path, hashes, drawn, held, alike, seen } = this;
    const known = Math.min(states.length, KEPT_STATES), given = known || 1;
    const length = known + BLOCK + Math.max(cap, SHORTEST_SECTION);
    for (let t = 0; t < known; t++) path[t] = states[states.length - known + t];
    if (!known) path[0] = this.pick(start, 0, counter, false);
    for (let t = 0, floor = given, furthest = 0, stalls = 0, waived = 0; t < length;) {
      const pressed = 4 * stalls > PATIENCE || (waived & COPY) > 0;
      if (t >= given) path[t] = this.pick(path[t - 1], t, mixed(counter = counter + STRIDE | 0), pressed);
      const state = path[t], stays = t > 0 && lasting[state] === lasting[path[t - 1]];
      seen[state] = t;
      hashes[t + 1] = Math.imul(hashes[t], BASE) + looks[state];
      drawn[t + 1] = vouched[state] ? 0 : drawn[t] + 1;
      held[t + 1] = stays ? held[t] + 1 : 1;
      alike[t + 1] = drawn[t + 1] > 1 && looks[state] === looks[path[t - 1]] ? alike[t] + 1 : 1;
      const broken = t < given ? 0 : (!stays && Math.min(held[t], length - t) < this.shortest ? SHORT_SECTION : 0)
        | (alike[t + 1] > repeats[state] ? MONOTONY : 0) | (this.copies(t, state) ? COPY : 0);
      if (t >= furthest) waived &= broken;
      if (!(broken & ~waived)) {
        if (++t > furthest) [furthest, stalls] = [t, 0];
      } else if (stalls++ < PATIENCE) {
        counter = counter + STRIDE | 0;
        t = Math.max(t + 1 - Math.floor(FURTHEST_BACK / (1 + mixed(counter) % FURTHEST_BACK)), floor);
      } else {
        waived |= broken;
        floor = furthest = ++t;
        stalls = 0;
      }
    }
    for (let t = known; t < known + BLOCK; t++) states.push(path[t]);
  }

  /** The state at column t, by lot. Once the likely ways have failed, the walk is `stalled`, and tries the others. */
  pick(source, t, lot, stalled) {
    const { starts, targets, costs, live, section, nearTags, toFinish } = this.model, { path, seen, sums, tilts } = this;
    const first = starts[source], stop = starts[source + 1], wanted = 2 * this.pull(source);
    let total = 0;
    for (let edge = first; edge < stop; edge++) {
      const target = targets[edge];
      let cost = costs[edge], ahead = 1;
      if (this.finishing) cost += toFinish[target] - toFinish[source];
      else {
        let tilt = 0;
        for (let k = 0; k < tilts.length; k++) tilt += tilts[k].factor * nearTags[tilts[k].first + target];
        ahead = live[target] * this.pull(target);
        cost /= this.temperature;
        if (cost > CHANGE_COST && ahead > wanted && section[target] !== section[source]) cost = CHANGE_COST;
        cost -= tilt;
      }
      let weight = WEIGHTS[Math.min(Math.max(cost + SPAN, 0), 2 * SPAN) | 0];
      if (stalled) weight = Math.sqrt(weight) * (this.copies(t, target) ? RARE : 1);
      total += weight * ahead * (seen[target] < t && path[seen[target]] === target ? STALE : 1);
      sums[edge - first] = total;
    }
    let edge = first;
    while (sums[edge - first] <= total * (lot / 2 ** 32)) edge++;
    return targets[edge];
  }

  /** How much the sections ahead of a state are wanted. */
  pull(state) {
    const { pulls } = this, { nearSections } = this.model;
    let pull = this.least;
    for (let k = 0; k < pulls.length; k++) pull += pulls[k].factor * WEIGHTS[2 * nearSections[pulls[k].first + state]];
    return pull * pull;
  }

  /** Whether a state at column t would end a run that is longer than the cap, and that an approved level has. */
  copies(t, state) {
    const { looks, vouched, copies, cap, power } = this.model, { hashes } = this;
    return this.drawn[t] >= cap && !vouched[state]
      && copies.has(Math.imul(hashes[t], BASE) + looks[state] - Math.imul(hashes[t - cap], power) | 0);
  }
}

/** The columns of some states, upright. */
function chunkOf(model, states) {
  const { tiles, cells, breadth, layers, vertical, objectStarts } = model, depth = layers.length || 1;
  const columns = (model.backward ? states.reverse() : states).map((state) => model.columns[state]);
  const grid = (layer) => {
    const rows = new Array(vertical ? columns.length : breadth), width = vertical ? breadth : columns.length;
    for (let y = 0; y < rows.length; y++) {
      const row = rows[y] = new Array(width);
      for (let x = 0; x < width; x++) {
        row[x] = tiles[cells[(columns[vertical ? y : x] * depth + layer) * breadth + (vertical ? x : y)]];
      }
    }
    return rows;
  };
  if (!layers.length) return { rows: grid(0).map((row) => row.join("")) };
  const objects = [];
  columns.forEach((column, place) => {
    for (let k = objectStarts[column]; k < objectStarts[column + 1]; k++) {
      const item = { ...model.objects[model.objectIds[k]], place };
      item[vertical ? "y" : "x"] += place * model.pixels;
      objects.push(item);
    }
  });
  return { layers: Object.fromEntries(layers.map((name, layer) => [name, grid(layer)])), objects };
}

function byName(given, names, otherwise, kind) {
  const numbers = names.map(() => otherwise);
  for (const [name, number] of given instanceof Map ? given : Object.entries(given)) {
    if (!names.includes(name)) throw new RangeError(`there is no ${kind} "${name}"; there are ${names.join(", ")}`);
    numbers[names.indexOf(name)] = Number(number);
  }
  return numbers;
}

function checked(steering) {
  const { weights, amounts, temperature } = steering;
  if (!(Math.min(...weights) >= 0 && Math.max(...weights) === 1)) {
    throw new RangeError("section weights must be 0 or more, and not all 0");
  }
  if (!amounts.every((amount) => Math.abs(amount) <= 10)) throw new RangeError("amounts must be from -10 to 10");
  if (!(temperature >= 0.1 && temperature <= 10)) throw new RangeError("the temperature must be from 0.1 to 10");
  return { weights, amounts, temperature: Number(temperature) };
}

function flat({ weights, amounts, temperature }) {
  return [temperature, ...weights, ...amounts];
}

/** A table in base64: how many bytes a number takes, and then the numbers, low byte first. */
function unpacked(text) {
  const bytes = atob(text), width = bytes.charCodeAt(0), numbers = new Int32Array((bytes.length - 1) / width);
  for (let k = 0, at = 1; k < numbers.length; k++) {
    for (let shift = 0; shift < 8 * width; shift += 8) numbers[k] |= bytes.charCodeAt(at++) << shift;
  }
  return numbers;
}

/** MurmurHash3's finaliser. */
function mixed(bits) {
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return (bits ^ (bits >>> 16)) >>> 0;
}
