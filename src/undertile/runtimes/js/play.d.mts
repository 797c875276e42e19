/** A fitted model, from a file that `undertile play export` wrote. It never changes, so it can be shared. */
export class Model<State extends string = string, Trigger extends string = string> {
  private constructor();
  readonly states: readonly State[];
  /** What the model tells apart: its symbols, or the actions that its channels count. */
  readonly actions: readonly string[];
  /** The columns of numbers, in the order that `observe` takes them. */
  readonly numbers: readonly string[];
  readonly triggers: readonly { readonly name: Trigger }[];
  /** A raw event's position among the actions; -1 if it is unknown, and -2 if it is ignored. */
  code(event: string | number | null): number;
  indexOf(state: State): number;
}

/** Has a state of plain numbers, fit for JSON, which the other languages can restore too. */
interface Saved {
  save(): number[];
  /** Throws a RangeError, and changes nothing, if the state is of another model. */
  restore(saved: readonly number[]): void;
}

/** The forward algorithm alone, on coded symbols. A Director has one, and feeds it from raw events. */
export class Tracker {
  constructor(model: Model);
  readonly belief: Float64Array;
  /** Take in a row of the emissions for each channel, or -1 if missing. False, with no change, if the model rules them out. */
  step(rows: ArrayLike<number>): boolean;
  reset(): void;
}
export interface Tracker extends Saved {}

/** Follows one player. Times are in seconds, on any clock; one that runs backwards stands still. */
export class Director<State extends string = string, Trigger extends string = string> {
  /** Triggers that nudge do so to `regimes`. */
  constructor(model: Model<State, Trigger>, regimes?: RegimeChain | null);
  readonly model: Model<State, Trigger>;
  readonly regimes: RegimeChain | null;
  /** The probability of each state after the last whole step. The array is reused. */
  readonly belief: Float64Array;
  /** The likeliest state. */
  readonly mode: State;
  /** Whether the model could make nothing of the last event, and counted it as missing. */
  readonly unknown: boolean;
  onTrigger: ((name: Trigger) => void) | null;
  probability(mode: State): number;
  /** Take in a raw event, and return how many triggers fired. A model with ticks needs the time. */
  observe(event: string | number | null, time?: number, numbers?: ArrayLike<number | null>): number;
  /** Let time pass, so that the ticks of a player who does nothing count too. Call it every frame. */
  advance(time: number): number;
  /** Count the last tick's events without waiting for its end. */
  finish(): number;
  /** Begin a new sequence, as a long pause does. */
  reset(): void;
}
export interface Director<State extends string = string, Trigger extends string = string> extends Saved {}

/** A model's states run forward. The same seed and nudges give the same states in every language. */
export class RegimeChain<State extends string = string> {
  /** The seed is a whole number from 0 to 2^32 - 1. */
  constructor(model: Model<State>, seed?: number);
  readonly model: Model<State>;
  readonly state: State;
  readonly index: number;
  /** This state's section weights for an endless level. */
  readonly sections: Readonly<Record<string, number>>;
  /** Move on, and return the new state. */
  step(): State;
  /** Send the next step to `state` with probability `strength` (0.5); otherwise it goes as it would have. */
  nudge(state: State, strength?: number): void;
}
export interface RegimeChain<State extends string = string> extends Saved {}

export {};
