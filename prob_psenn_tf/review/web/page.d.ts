// What page.py gives the page. A class is an index in `classes`; a picture, one in `pictures`.

export type NearPicture = [picture: number, distance: number];

/** Its sides are shares of the image's. */
export type Box = [left: number, top: number, right: number, bottom: number];

/** How near an image is to one class. */
export interface Nearness {
  label: number;
  prototypes: NearPicture[];
  neighbours?: NearPicture[];
  distances?: number[];
}

/** A region that a class is recognised by. Each crop has a box, in its file's pixels. */
export interface Part {
  weight: number;
  crops: number[];
  boxes: string[];
}

/** A part in an image. It has no box if it is missing. */
export interface FoundPart {
  part: number;
  weight: number;
  box?: Box;
  match?: string;
}

/** Something that gives a class away. A mark has a box, in the pixels of its picture's file. */
export interface Shortcut {
  label: number;
  parts: number[];
  reason: string;
  remedy: string;
  picture: number;
  box: string | null;
}

/** An image, with what the model says of it. */
export interface Item {
  name: string;
  split: string;
  label: number | null;
  /** On the page of a model of one class, the name of its own class. */
  kind?: string;
  trained: boolean;
  picture: number;
  /** The likeliest classes, the answer first. */
  top: [label: number, probability: number][];
  /** In the order of `Content.scores`. */
  scores: number[];
  /** The index in `Content.rates` from which on it is answered. */
  answeredFrom: number;
  /** Why it is set aside at every rate, if it is novel. */
  novel?: string;
  doubt?: [suggested: number, suspicion: number, chanceWrong: number];
  /** Equal for duplicates. */
  group?: number;
  /** The answer's class, then its rivals. */
  classes?: Nearness[];
  /** `whole` is the weight of the photo as a whole. */
  parts?: { label: number; found: FoundPart[]; whole?: number }[];
  /** Its file's own, where boxes can be drawn on it. */
  size?: [width: number, height: number];
  /** Its strangest place, and the normal ones that are most like that. */
  strange?: { box?: Box; like: number[] };
  heat?: [forAnswer: number, forRunnerUp: number];
  contributions?: number[];
}

interface SplitStatistics {
  tally: [label: number, predicted: number, answeredFrom: number, images: number][];
  /** Of the accuracy, at 95%. */
  interval: [low: number, high: number];
  calibration: number;
  /** The accuracy on the most confident 2%, 4%, ... 100%. */
  curve: number[];
  trained: boolean;
}

/** A row of the corrections file. One that says "withdraw" takes a row out of it. */
export interface Mark {
  file: string;
  split: string;
  action: "relabel" | "drop" | "ignore" | "region" | "keep" | "withdraw";
  label: string;
  box: string;
  /** Stays the same while a box is adjusted. */
  id?: string;
  /** The label that the image had. */
  was?: string;
  picture?: number;
}

/** What `evaluate` prints of the held-out answers. */
export interface Report {
  summary: string;
  header: string[];
  rows: string[][];
}

/** What it takes to find a share of one class. */
export interface Sensitivities {
  label: number;
  /** The share of it that is found, at 0%, 1%, ... 100% of false alarms. */
  curve: number[];
  /** The shares that can be promised, rising. */
  steps: { share: number; threshold: number; falseAlarms: number; flag: string }[];
}

export interface Content {
  formatVersion: number;
  id: string;
  title: string;
  command: string | null;
  nextRound: { file: string; train: string; review: string };
  report: Report | null;
  sensitivities: Sensitivities[];
  history: Record<string, number[]>;
  /** Those that the run trained with. */
  corrections: Mark[];
  classes: string[];
  labelled: boolean;
  frozenFeatures: boolean;
  warning: string | null;
  /** These four count all images, also those that `items` leaves out. */
  total: number;
  suspects: number;
  copies: number;
  leaks: number;
  /** The labels that a model disagrees with, and how many of those are likely its own errors. */
  disagreements: number;
  ownErrors: number;
  scores: string[];
  /** The error rates that can be promised, rising. */
  rates: number[];
  rate: number | null;
  /** Why none below the lowest can be promised. */
  refusal: string | null;
  splits: Record<string, SplitStatistics>;
  items: Item[];
  pictureNames: string[];
  parts?: Part[][];
  shortcuts?: Shortcut[];
  regions?: (Report & { warning: string | null }) | null;
  oneClass?: { threshold: number; rate: number };
  galleries?: number[][];
  standIns?: boolean;
  concepts?: { name: string; pictures: number[] }[];
}

// The page's own types.

/** What an element can hold. Whatever is falsy is left out. */
export type Child = Node | string | false | null | undefined | Child[];

/** A function listens to the event that it is named after, as in `onclick`. */
export type Attributes = Record<
  string,
  string | number | boolean | undefined | ((event: Event) => void)
>;

/** By the name of the setting. `null` and "" remove it. */
export type SettingChanges = Record<string, string | number | null>;

export interface View {
  title: string;
  available: boolean;
  /** Follows the title in the view's link, unless it is 0. */
  countInTitle?: () => number;
  /** Drawn once on arrival, whereas the body is drawn again at every change. */
  controls?: () => Child;
  body: () => Child;
  /** The items that the arrow keys move through. */
  listedItems?: () => number[];
}

export interface Counts {
  images: number;
  right: number;
  setAside: number;
  answeredRight: number;
}

/** Two classes, by their `pairId`, and how often one is taken for the other. */
export interface Confusion {
  pair: string;
  images: number;
}

export interface MenuOption {
  value: string;
  text: string;
}

/** A way to mark an image, by a button or by a key. */
export interface MarkCommand {
  key: string;
  title: string;
  action: Mark["action"];
}

/** The words under a line chart: in the middle, and at its ends. */
export interface Axis {
  title: string;
  first: string;
  last: string;
}
