/** A level model, from a file that `undertile export` wrote. It never changes, so it can be shared. */
export class LevelModel<Section extends string = string, Tag extends string = string> {
  private constructor();
  readonly sections: readonly Section[];
  readonly tags: readonly Tag[];
  readonly canFinish: boolean;
}

/** In pixels from the chunk's corner. A Tiled object has its other keys too. */
export interface LevelObject {
  layer: string;
  type?: string;
  tile?: string;
  x: number;
  y: number;
  width?: number;
  height?: number;
  /** Its column, counted from the chunk's left or top. */
  place: number;
  properties?: readonly { readonly name: string; readonly value: unknown }[];
  [key: string]: unknown;
}

/** A text level's chunk has `rows`. A Tiled or LDtk one has `layers`, each as [y][x], and `objects`. */
export interface Chunk {
  column: number;
  rows?: string[];
  layers?: Record<string, string[][]>;
  objects?: LevelObject[];
  finished: boolean;
}

/** One endless level. The same seed and steering give the same columns in every language. */
export class LevelStream<Section extends string = string, Tag extends string = string> {
  /** The seed is a whole number from 0 to 2^32 - 1. */
  constructor(model: LevelModel<Section, Tag>, seed?: number);
  readonly model: LevelModel<Section, Tag>;
  /** The number of the next chunk's first column. */
  readonly column: number;
  readonly finished: boolean;
  /** Change what comes next. What is not given stays as it was. */
  steer(steering: {
    sections?: Readonly<Partial<Record<Section, number>>>;
    tags?: Readonly<Partial<Record<Tag, number>>>;
    temperature?: number;
  }): void;
  /** Make for a finish, whatever the steering. The chunk that gets there is the last, and may be shorter. */
  finish(): void;
  /** The next 32 columns, or as many as are asked for; null after the last. */
  next(count?: number): Chunk | null;
}
export interface LevelStream<Section extends string = string, Tag extends string = string> extends Saved {}
