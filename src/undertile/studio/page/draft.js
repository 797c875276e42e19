// The work on each level: its versions, and the columns that are locked.
// A span is `[first, stop]`, and stops before `stop`.

import { remembered } from "./api.js";

/** The parts of some spans that lie outside others. */
export function without(spans, others) {
  const cut = (kept, [from, to]) =>
    kept
      .flatMap(([first, stop]) => [
        [first, Math.min(stop, from)],
        [Math.max(first, to), stop],
      ])
      .filter(([a, b]) => a < b);
  return others.reduce(cut, spans);
}

let stored;

/** By the card that each began from: a candidate's key, or a file's name. */
const drafts = () => (stored ??= remembered("drafts", {}));

/** The version that the work on a card has come to. */
export function latest(origin) {
  const data = drafts()[origin];
  return data?.steps[data.place].key;
}

export const forget = (origin) => delete drafts()[origin];

/** Works on plain data, `{ steps: [{ key, locks }], place }`, which can be stored. */
export class Draft {
  constructor(origin, first) {
    this.origin = origin;
    this.data = drafts()[origin] ??= { steps: [{ locks: [], ...first }], place: 0 };
  }

  get step() {
    return this.data.steps[this.data.place];
  }

  push(changes) {
    const step = { ...this.step, ...changes };
    this.data.steps.splice(++this.data.place, Infinity, step);
  }

  canMove(by) {
    return this.data.place + by in this.data.steps;
  }

  move(by) {
    if (this.canMove(by)) this.data.place += by;
  }

  /** What a re-roll redraws: the selection, or else everything, but never a locked column. */
  free(selection, length) {
    return without([selection ?? [0, length]], this.step.locks);
  }

  toggleLock(selection, length) {
    const all = [[0, length]];
    const locked = without(all, without(all, [...this.step.locks, selection]));
    this.push({ locks: this.free(selection, length).length ? locked : without(locked, [selection]) });
  }
}
