// What page.py gives the page. A class is an index in `classes`; a picture, one in `pictures`.

type Tile = [picture: number, distance: number];

/** How near an image is to one class. */
interface Nearness {
  label: number;
  prototypes: Tile[];
  neighbours?: Tile[];
  distances?: number[];
}

/** One of a class's parts. `box` is around the first crop, in its file's pixels. */
interface Part {
  weight: number;
  crops: number[];
  box: string;
}

/** A part in an image. It has no box if it is missing; a box's sides are shares of the image's. */
interface Sighting {
  part: number;
  weight: number;
  box?: [left: number, top: number, right: number, bottom: number];
  match?: string;
}

interface Item {
  name: string;
  split: string;
  label: number | null;
  trained: boolean;
  picture: number;
  /** The likeliest classes, the answer first. */
  top: [label: number, probability: number][];
  /** In the order of `Content.scores`. */
  scores: number[];
  /** The index in `Content.rates` from which on it is answered. */
  answeredFrom: number;
  doubt?: [suggested: number, suspicion: number];
  /** Equal for duplicates. */
  group?: number;
  /** The answer's class, then its rivals. */
  classes?: Nearness[];
  parts?: { label: number; found: Sighting[] }[];
  heat?: [forAnswer: number, forRunnerUp: number];
  contributions?: number[];
}

interface SplitFigures {
  tally: [label: number, predicted: number, answeredFrom: number, images: number][];
  calibration: number;
  /** The accuracy on the most confident 2%, 4%, ... 100%. */
  curve: number[];
  trained: boolean;
}

/** A row of the corrections file. One that says "keep" stays in the browser. */
interface Mark {
  file: string;
  split: string;
  action: "relabel" | "drop" | "ignore" | "keep";
  label: string;
  box: string;
}

interface Content {
  formatVersion: number;
  id: string;
  title: string;
  command: string | null;
  retrain: string | null;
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
  scores: string[];
  /** The error rates that can be promised, rising. */
  rates: number[];
  rate: number | null;
  splits: Record<string, SplitFigures>;
  items: Item[];
  pictureNames: string[];
  parts?: Part[][];
  galleries?: number[][];
  standIns?: boolean;
  concepts?: { name: string; pictures: number[] }[];
}

// The page's own types.

type Child = Node | string | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | undefined | ((event: Event) => void)>;
type Changes = Record<string, string | number | null>;

interface View {
  title: string;
  available: boolean;
  controls?: () => Child;
  body: () => Child;
  /** The items that the arrow keys move through. */
  listed?: () => number[];
}

interface Counts {
  images: number;
  right: number;
  aside: number;
  rightOfRest: number;
}
