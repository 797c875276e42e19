// The level being worked on: its versions, and the columns that are selected or locked.
// A span is `[first, stop]`, and stops before `stop`.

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

/** Works on plain data, `{ steps: [{ key, locks }], place }`, which can be stored. */
export class Draft {
  selection = null;

  constructor(data) {
    this.data = data;
  }

  get step() {
    return this.data.steps[this.data.place];
  }

  /** Earlier steps stay, so that opening another level by mistake can be undone. */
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
  free(width) {
    return without([this.selection ?? [0, width]], this.step.locks);
  }

  toggleLock(width) {
    const free = this.free(width);
    const all = [[0, width]];
    const locked = without(all, without(all, [...this.step.locks, this.selection]));
    this.push({ locks: free.length ? locked : without(locked, [this.selection]) });
    this.selection = null;
  }
}
