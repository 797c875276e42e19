// undertile's runtime, which has no dependencies. MIT licence.
// No member is #private, because a Proxy, such as Vue's, could not reach it.

// Following a play model. A step allocates nothing: all that changes lives in typed arrays.

const UNKNOWN = -1, IGNORED = -2;
const SECOND = 1e6; // Time is counted in whole microseconds, as it is in fitting.
const SAFE_SUM = 1e-280; // Terms that underflow cannot matter to a sum above this.
const LOG_ZERO = -1e308; // in saved states, since JSON has no infinity
const STAR = 42;

/** A fitted model. It never changes, so any number of directors and chains can share one. */
export class Model {
  constructor(data) {
    this.fingerprint = data.fingerprint;
    this.states = data.states;
    this.actions = data.actions;
    this.numbers = data.numbers;
    this.triggers = data.triggers;
    // A number read from an object's field is boxed anew for each call; one in a mixed array is boxed already.
    this.nudges = data.triggers.map(({ nudge, strength }) => [nudge, strength]);
    this.start = Float64Array.from(data.start);
    this.transition = Float64Array.from(data.transition);
    // A stage is a state at one age of its stay. Without durations there is one age, at which every stay ends.
    this.ending = Float64Array.from(data.ending);
    this.ages = data.ending.length / data.states.length;
    this.logStart = new Float64Array(data.ending.length).fill(-Infinity); // by stage
    this.start.forEach((chance, state) => (this.logStart[state * this.ages] = Math.log(chance)));
    this.logEmission = Float64Array.from(data.emission, Math.log); // by row, of all channels, then by state
    this.widths = data.widths; // how many symbols each channel has
    this.offsets = data.offsets; // each channel's first row
    this.contexts = data.contexts; // for each channel or none: a place among the last step's symbols, then this one's
    this.bins = data.bins.map((edges) => Float64Array.from(edges)); // of each number, and then of any gap
    this.gaps = data.bins.length > data.numbers.length;
    this.levels = data.levels;
    this.patterns = data.patterns;
    this.patternCodes = data.patternCodes;
    this.codes = new Map(data.actions.map((action, code) => [action, code]));
    this.idle = data.actions.indexOf("idle");
    this.tick = data.tick;
    this.pause = data.pause;
    this.sections = data.sectionNames.map((names, state) =>
      Object.freeze(Object.fromEntries(names.map((name, k) => [name, data.sectionWeights[state][k]]))));
  }

  /** A raw event's position among the actions; -1 if it is unknown, and -2 if it is ignored. */
  code(event) {
    if (typeof event !== "string") return event == null ? UNKNOWN : this.code(String(event));
    for (let k = 0; k < this.patterns.length; k++) {
      if (matches(this.patterns[k], event)) return this.patternCodes[k];
    }
    return this.codes.get(event) ?? UNKNOWN;
  }

  indexOf(state) {
    const index = this.states.indexOf(state);
    if (index < 0) throw new RangeError(`there is no state "${state}"; there are ${this.states.join(", ")}`);
    return index;
  }
}

/** The forward algorithm. It keeps the belief as logs, so no state is lost however long play goes on. */
export class Tracker {
  constructor(model) {
    const count = model.states.length;
    this.model = model;
    this.belief = new Float64Array(count);
    this.logs = new Float64Array(2 * model.ending.length); // the belief in each stage, then the next step's prediction
    this.scores = new Float64Array(model.ending.length);
    this.leaving = new Float64Array(count);
    this.reset();
  }

  reset() {
    const { start, logStart } = this.model;
    this.belief.set(start);
    this.logs.set(logStart);
    this.logs.set(logStart, logStart.length);
  }

  /** Take in a row of the emissions for each channel, or -1 for a missing one. False if the model rules them out. */
  step(rows) {
    const { logEmission, transition, ending, ages } = this.model, { belief, logs, scores, leaving } = this;
    const count = belief.length, stages = ending.length;
    let best = -Infinity;
    for (let j = 0, s = 0; j < count; j++) {
      let evidence = 0;
      for (let c = 0; c < rows.length; c++) {
        if (rows[c] >= 0) evidence += logEmission[rows[c] * count + j];
      }
      for (; s < (j + 1) * ages; s++) {
        scores[s] = logs[stages + s] + evidence;
        if (scores[s] > best) best = scores[s];
      }
    }
    if (best === -Infinity) return false;

    let total = 0;
    for (let s = 0; s < stages; s++) {
      logs[s] = scores[s] - best;
      scores[s] = Math.exp(logs[s]);
      total += scores[s];
    }
    const logTotal = Math.log(total);
    for (let j = 0, s = 0; j < count; j++) {
      belief[j] = leaving[j] = 0;
      for (; s < (j + 1) * ages; s++) {
        logs[s] -= logTotal;
        belief[j] += scores[s] / total;
        leaving[j] += scores[s] / total * ending[s];
        if (s > j * ages) logs[stages + s] = logs[s - 1] + Math.log(1 - ending[s - 1]);
      }
    }
    for (let j = 0; j < count; j++) {
      let mass = 0;
      for (let i = 0; i < count; i++) mass += leaving[i] * transition[i * count + j];
      if (mass > SAFE_SUM) logs[stages + j * ages] = Math.log(mass);
      else this._predictInLogs(j);
    }
    return true;
  }

  _predictInLogs(j) {
    const { transition, ending, ages } = this.model, { logs } = this, count = this.belief.length;
    let best = -Infinity, total = 1;
    for (let s = 0; s < ending.length; s++) {
      const term = logs[s] + Math.log(ending[s]) + Math.log(transition[(s / ages | 0) * count + j]);
      if (term > best) {
        total = total * Math.exp(best - term) + 1;
        best = term;
      } else if (term > -Infinity) total += Math.exp(term - best);
    }
    logs[ending.length + j * ages] = best + Math.log(total);
  }

  save() {
    return [this.model.fingerprint, ...this.logs.map((log) => Math.max(log, LOG_ZERO))];
  }

  restore(saved) {
    check(saved, this.model, this.logs.length, "tracker");
    for (let k = 0; k < this.logs.length; k++) this.logs[k] = saved[k + 1] <= LOG_ZERO ? -Infinity : saved[k + 1];
    this.belief.fill(0);
    for (let s = 0; s < this.scores.length; s++) this.belief[s / this.model.ages | 0] += Math.exp(this.logs[s]);
  }
}

// A director's memory holds these; the open tick's count of each action; three numbers for each trigger; the open
// tick's bin of each number; and, if there are contexts, the last step's symbols.
const STARTED = 0, ORIGIN = 1, LATEST = 2, TICK = 3, HEARD = 4, LEADER = 5, COUNTS = 6;
const RUN = 0, SPENT = 1, WAIT = 2;

/** Follows one player: raw events in; a belief, and any triggers, out. Times are in seconds, on any clock. */
export class Director {
  _fired = 0;
  _value = new Float64Array(1); // A number that is passed to a function may be boxed; one in here is not.

  constructor(model, regimes = null) {
    for (const { nudge } of model.triggers) if (regimes && nudge !== null) regimes.model.indexOf(nudge);
    this.model = model;
    this.regimes = regimes;
    this.tracker = new Tracker(model);
    this.belief = this.tracker.belief;
    this.onTrigger = null;
    this.unknown = false;
    this._watches = COUNTS + (model.tick ? model.actions.length : 0);
    this._bins = this._watches + 3 * model.triggers.length;
    this._before = this._bins + (model.tick ? model.numbers.length : 0);
    this._memory = new Float64Array(this._before + model.contexts.length);
    this._symbols = new Int32Array(model.widths.length);
    this._rows = new Int32Array(model.widths.length);
    this._missing = new Int32Array(0);
    this.reset();
  }

  reset() {
    this.tracker.reset();
    this._memory.fill(0).fill(UNKNOWN, this._bins);
    this._memory[LEADER] = UNKNOWN;
  }

  get mode() {
    let best = 0;
    for (let j = 1; j < this.belief.length; j++) if (this.belief[j] > this.belief[best]) best = j;
    return this.model.states[best];
  }

  probability(mode) {
    return this.belief[this.model.indexOf(mode)];
  }

  observe(event, time = NaN, numbers = null) {
    const { model } = this, memory = this._memory, code = model.code(event);
    this._begin();
    if (code === IGNORED) return 0;
    const symbols = this._symbols, first = symbols.length - model.bins.length;
    if (model.gaps) symbols[symbols.length - 1] = UNKNOWN;
    if ((model.pause || model.gaps) && Number.isFinite(time)) {
      const now = Math.floor(time * SECOND + 0.5);
      if (memory[STARTED] && model.pause && now - memory[LATEST] > model.pause) {
        if (memory[HEARD]) this._close();
        this.reset();
      }
      if (!memory[STARTED]) memory[ORIGIN] = memory[LATEST] = now;
      else if (model.gaps) {
        this._value[0] = Math.max(now - memory[LATEST], 0) / SECOND;
        symbols[symbols.length - 1] = this._bin(model.numbers.length);
      }
      memory[STARTED] = 1;
      if (now > memory[LATEST]) memory[LATEST] = now;
    } else if (model.tick) throw needsTime();
    if (code === UNKNOWN) this.unknown = true;
    if (model.tick) {
      this._value[0] = memory[LATEST];
      this._closeTicks();
      this._hear(code);
    }
    for (let k = 0; k < model.numbers.length; k++) {
      if (numbers === null || k >= numbers.length || numbers[k] === null) this._value[0] = NaN;
      else this._value[0] = numbers[k];
      symbols[first + k] = this._bin(k);
      if (model.tick && symbols[first + k] !== UNKNOWN) memory[this._bins + k] = symbols[first + k];
    }
    if (!model.tick) {
      symbols[0] = code;
      this._step();
    }
    return this._fired;
  }

  advance(time) {
    const { model } = this, memory = this._memory;
    this._begin();
    if (model.tick && !Number.isFinite(time)) throw needsTime();
    if (model.tick && memory[STARTED]) {
      this._value[0] = Math.min(Math.floor(time * SECOND + 0.5), memory[LATEST] + model.pause);
      this._closeTicks();
    }
    return this._fired;
  }

  finish() {
    this._begin();
    if (this._memory[HEARD]) this._close();
    return this._fired;
  }

  save() {
    const [fingerprint, ...logs] = this.tracker.save();
    return [fingerprint, ...this._memory, ...logs];
  }

  restore(saved) {
    const size = this._memory.length;
    check(saved, this.model, size + this.tracker.logs.length, "director");
    this.tracker.restore([saved[0], ...saved.slice(1 + size)]);
    this._memory.set(saved.slice(1, 1 + size));
  }

  _begin() {
    this._fired = 0;
    this.unknown = false;
  }

  _bin(measure) {
    const edges = this.model.bins[measure], value = this._value[0];
    let bin = 0;
    while (bin < edges.length && value >= edges[bin]) bin++;
    return Number.isNaN(value) ? UNKNOWN : bin;
  }

  _hear(code) {
    const memory = this._memory, leader = memory[LEADER] | 0;
    memory[HEARD] = 1;
    if (code === UNKNOWN) return;
    memory[COUNTS + code]++;
    if (leader === UNKNOWN || memory[COUNTS + code] > memory[COUNTS + leader]) memory[LEADER] = code;
  }

  _closeTicks() {
    const memory = this._memory;
    while (memory[TICK] < Math.floor((this._value[0] - memory[ORIGIN]) / this.model.tick)) this._close();
  }

  _close() {
    const { levels, idle } = this.model, memory = this._memory;
    this._symbols[0] = memory[HEARD] ? memory[LEADER] | 0 : idle;
    for (let c = 0; c < levels.length; c++) {
      let level = 0;
      while (level < levels[c].length && memory[COUNTS + c] >= levels[c][level]) level++;
      this._symbols[c] = level;
    }
    for (let k = this._bins, c = levels.length || 1; k < this._before; k++, c++) {
      this._symbols[c] = memory[k];
      memory[k] = UNKNOWN;
    }
    memory[TICK]++;
    for (let k = HEARD; k < this._watches; k++) memory[k] = 0;
    memory[LEADER] = UNKNOWN;
    this._step();
  }

  _step() {
    const { triggers, nudges, widths, offsets, contexts } = this.model, memory = this._memory, symbols = this._symbols;
    for (let c = 0; c < symbols.length; c++) {
      const at = c < contexts.length ? contexts[c] : -1;
      const given = at < 0 ? UNKNOWN : at < symbols.length ? memory[this._before + at] | 0 : symbols[at - symbols.length];
      this._rows[c] = symbols[c] === UNKNOWN ? UNKNOWN : offsets[c] + (given + 1) * widths[c] + symbols[c];
    }
    for (let c = 0; c < contexts.length; c++) memory[this._before + c] = symbols[c];
    if (!this.tracker.step(this._rows)) {
      this.tracker.step(this._missing); // The model rules it out, but the game goes on.
      this.unknown = true;
    }
    for (let k = 0, at = this._watches; k < triggers.length; k++, at += 3) {
      const trigger = triggers[k], probability = this.belief[trigger.mode];
      memory[at + RUN] = probability > trigger.above ? Math.min(memory[at + RUN] + 1, trigger.steps) : 0;
      if (memory[at + WAIT] > 0) memory[at + WAIT]--;
      if (probability <= trigger.release) memory[at + SPENT] = 0;
      if (memory[at + SPENT] || memory[at + WAIT] || memory[at + RUN] < trigger.steps) continue;
      memory[at + SPENT] = 1;
      memory[at + WAIT] = trigger.cooldown;
      this._fired++;
      if (this.regimes && trigger.nudge !== null) this.regimes.nudge(nudges[k][0], nudges[k][1]);
      if (this.onTrigger) this.onTrigger(trigger.name);
    }
  }
}

// A chain's memory. The next draw is from KEEP times the state's row, plus PULL.
const COUNTER = 0, STAGE = 1, KEEP = 2, PULL = 3;

/** A model's states run forward. The same seed and nudges give the same states in every language. */
export class RegimeChain {
  _bits = new Uint32Array(1);

  constructor(model, seed = 0) {
    this.model = model;
    this._memory = new Float64Array(PULL + model.states.length);
    this._row = new Float64Array(model.states.length);
    this._bits[0] = seed;
    mix(this._bits);
    this._memory[COUNTER] = this._bits[0];
    this._memory[KEEP] = 1;
    this._memory[STAGE] = this._draw(model.start) * model.ages;
  }

  get index() {
    return this._memory[STAGE] / this.model.ages | 0;
  }

  get state() {
    return this.model.states[this.index];
  }

  get sections() {
    return this.model.sections[this.index];
  }

  step() {
    const { transition, ending, ages } = this.model, row = this._row, state = this.index, stage = this._memory[STAGE] | 0;
    for (let j = 0; j < row.length; j++) row[j] = ending[stage] * transition[state * row.length + j];
    row[state] += 1 - ending[stage];
    const next = this._draw(row);
    this._memory[STAGE] = next === state ? Math.min(stage + 1, (state + 1) * ages - 1) : next * ages;
    return this.state;
  }

  nudge(state, strength = 0.5) {
    const memory = this._memory, target = this.model.indexOf(state);
    if (!(strength >= 0 && strength <= 1)) throw new RangeError("a nudge's strength must be from 0 to 1");
    for (let k = KEEP; k < memory.length; k++) memory[k] *= 1 - strength;
    memory[PULL + target] += strength;
  }

  save() {
    return [this.model.fingerprint, ...this._memory];
  }

  restore(saved) {
    check(saved, this.model, this._memory.length, "regime chain");
    this._memory.set(saved.slice(1));
  }

  _draw(row) {
    const memory = this._memory, bits = this._bits;
    bits[0] = memory[COUNTER] + 0x9e3779b9;
    memory[COUNTER] = bits[0];
    mix(bits);
    let left = bits[0] / 4294967296, chosen = 0;
    for (let state = 0; PULL + state < memory.length; state++) {
      const chance = memory[KEEP] * row[state] + memory[PULL + state];
      if (chance > 0 && left >= 0) {
        left -= chance;
        chosen = state;
      }
      memory[PULL + state] = 0;
    }
    memory[KEEP] = 1;
    return chosen;
  }
}

/** MurmurHash3's finaliser, in place. */
function mix(bits) {
  bits[0] = Math.imul(bits[0] ^ (bits[0] >>> 16), 0x85ebca6b);
  bits[0] = Math.imul(bits[0] ^ (bits[0] >>> 13), 0xc2b2ae35);
  bits[0] ^= bits[0] >>> 16;
}

/** Whether the text fits a pattern in which * stands for anything. After a miss, the last * takes one more character. */
function matches(pattern, text) {
  let p = 0, t = 0, star = -1, taken = 0;
  while (t < text.length) {
    if (p < pattern.length && pattern.charCodeAt(p) === STAR) { star = ++p; taken = t; }
    else if (p < pattern.length && pattern.charCodeAt(p) === text.charCodeAt(t)) { p++; t++; }
    else if (star >= 0) { p = star; t = ++taken; }
    else return false;
  }
  while (p < pattern.length && pattern.charCodeAt(p) === STAR) p++;
  return p === pattern.length;
}

function check(saved, model, size, kind) {
  if (saved?.length !== 1 + size || saved[0] !== model.fingerprint || !Array.from(saved).every(Number.isFinite)) {
    throw new RangeError(`this is not a saved ${kind} of this model`);
  }
}

function needsTime() {
  return new RangeError("a model with ticks needs the time in seconds");
}
