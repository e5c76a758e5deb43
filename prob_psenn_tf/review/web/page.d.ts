// What page.py gives the page. A class is an index in `classes`; a picture, one in `pictures`.

type Tile = [picture: number, distance: number];
type Point = [owner: number, x: number, y: number];

/** How near an image is to one class. */
interface Nearness {
  label: number;
  prototypes: Tile[];
  neighbours?: Tile[];
  distances?: number[];
}

interface Item {
  name: string;
  split: string;
  label: number | null;
  picture: number;
  /** The likeliest classes, the answer first. */
  top: [label: number, probability: number][];
  /** In the order of `Content.scores`. */
  scores: number[];
  /** The index in `Content.rates` from which on it is set aside. */
  asideFrom: number;
  doubt?: [suggested: number, suspicion: number];
  /** Equal for duplicates. */
  group?: number;
  /** The answer's class, then its rivals. */
  classes?: Nearness[];
  heat?: [forAnswer: number, forRunnerUp: number];
  contributions?: number[];
}

interface SplitFigures {
  tally: [label: number, predicted: number, asideFrom: number, images: number][];
  calibration: number;
  /** By score: the accuracy on the least uncertain 2%, 4%, ... 100%. */
  coverage: Record<string, number[]>;
}

/** A class's name, or null to drop the image. */
type Mark = [file: string, split: string, label: string | null];

interface Content {
  formatVersion: number;
  id: string;
  title: string;
  command: string | null;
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
  rates: number[];
  rate: number | null;
  splits: Record<string, SplitFigures>;
  map: { images: Point[]; prototypes: Point[] } | null;
  items: Item[];
  pictureNames: string[];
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
