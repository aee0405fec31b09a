// The zoomable film. Boxes are [x, y, width, height] in pixels of the original.
import { request } from "./requests.js";

const SETTLE_MS = 120;

export class Stage extends EventTarget {
  page = null;
  white = 255;
  window = [0, 255];
  inverted = false;
  // The tiles on show and those being fetched, each with the window that the server applied to it.
  #shown = null;
  #coming = null;
  #layout = null;
  // Counts the looks, so that a late answer to an earlier one is dropped.
  #looks = 0;
  #hasFault = false;
  #isSetByHand = false;
  #timer = 0;

  constructor(element) {
    super();
    this.viewer = OpenSeadragon({
      element,
      drawer: "canvas",
      showNavigationControl: false,
      keyboardNavEnabled: false,
      tabIndex: -1,
      animationTime: 0.3,
      immediateRender: true,
      maxZoomPixelRatio: 8,
      minZoomImageRatio: 0.8,
      visibilityRatio: 0.2,
      zoomPerScroll: 1.35,
      maxImageCacheCount: 300,
      tileRetryMax: 2,
      // A click is told from a drag by its path alone, however long the hand or the machine takes over it.
      clickTimeThreshold: Infinity,
      gestureSettingsMouse: { clickToZoom: false, dblClickToZoom: true },
    });
    for (const name of ["viewport-change", "update-viewport"]) {
      this.viewer.addHandler(name, () => this.isOpen && this.#tell("move"));
    }
    this.viewer.addHandler("tile-load-failed", (event) => event.maxReached && this.#fail());
  }

  get isOpen() {
    return this.#shown !== null;
  }

  // Shows `box` of a page, with the contrast fitted to `region`.
  async open(page, box, region) {
    const look = this.#startLook();
    this.page = page;
    this.#shown = this.#coming = null;
    this.#isSetByHand = false;
    this.viewer.close();
    const [layout, window] = await Promise.all([request(`${page.url}/layout`).then((answer) => answer.json()), this.#fitting(region)]);
    if (look !== this.#looks) return;
    [this.#layout, this.white, this.window] = [layout, layout.white, window];
    const tiles = await this.#addTiles(1);
    if (look !== this.#looks) return this.viewer.world.removeItem(tiles.item);
    this.#shown = tiles;
    tiles.item.whenFullyLoaded(() => this.#finishLook(look));
    this.#fit(box, true);
    this.#paint();
    this.#tell("move");
  }

  // Moves to `box`. The contrast follows to `region`, unless it was set by hand.
  async look(box, region = box, { glide = false } = {}) {
    const look = this.#startLook();
    this.#fit(box, !glide);
    const window = this.#isSetByHand ? this.window : await this.#fitting(region).catch(() => this.window);
    if (look !== this.#looks) return;
    if (!this.#isSetByHand) this.window = window;
    this.#paint();
    this.#replaceTiles();
  }

  // Whether the view is on the screen by then, at its full sharpness.
  async isLoadedWithin(milliseconds) {
    const end = performance.now() + milliseconds;
    do {
      // After two frames the tiles have been counted for the present view.
      await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
      if (!this.#hasFault && this.#shown?.item.getFullyLoaded()) return true;
    } while (performance.now() < end);
    return false;
  }

  zoomBy(factor) {
    this.viewer.viewport.zoomBy(factor).applyConstraints();
  }

  zoomToPixels() {
    const { viewport } = this.viewer;
    viewport.zoomTo(this.page.width / viewport.getContainerSize().x / devicePixelRatio);
  }

  centreOn([x, y]) {
    this.viewer.viewport.panTo(new OpenSeadragon.Point(x / this.page.width, y / this.page.width));
  }

  get view() {
    const { x, y, width, height } = this.viewer.viewport.getBounds(true);
    return [x, y, width, height].map((value) => value * this.page.width);
  }

  get zoom() {
    return this.viewer.viewport.getContainerSize().x / this.view[2];
  }

  pointAt(position) {
    const { x, y } = this.viewer.viewport.pointFromPixel(position, true).times(this.page.width);
    return this.onFilm([x, y]);
  }

  onFilm([x, y]) {
    return [clamp(x, 0, this.page.width), clamp(y, 0, this.page.height)];
  }

  invert() {
    this.inverted = !this.inverted;
    this.#paint();
  }

  // Shows at once on the tiles at hand. When the hand rests, new ones are cut from the original's full depth.
  setWindow(level, width) {
    if (!this.isOpen) return;
    const span = Math.round(clamp(width, 2, this.white));
    const low = Math.round(clamp(level, 0, this.white) - span / 2);
    this.window = [low, low + span];
    this.#isSetByHand = true;
    this.#paint();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#replaceTiles(), SETTLE_MS);
  }

  fitWindow() {
    this.#isSetByHand = false;
    this.look(this.view);
  }

  #fit(box, immediately) {
    const bounds = new OpenSeadragon.Rect(...box.map((value) => value / this.page.width));
    this.viewer.viewport.fitBounds(bounds, immediately);
  }

  async #fitting([x, y, width, height]) {
    const [left, top] = [clamp(x, 0, this.page.width - 1), clamp(y, 0, this.page.height - 1)];
    const box = [left, top, Math.max(x + width - left, 1), Math.max(y + height - top, 1)].map(Math.floor);
    return (await request(`${this.page.url}/window?${boxQuery(box)}`)).json();
  }

  #startLook() {
    this.#hasFault = false;
    return ++this.#looks;
  }

  #finishLook(look) {
    if (look === this.#looks && !this.#hasFault) this.#tell("ready");
  }

  #fail() {
    this.#hasFault = true;
    this.#tell("fault");
  }

  async #replaceTiles() {
    if (!this.isOpen) return;
    const look = this.#looks;
    const tiles = await this.#addTiles(0);
    // By now another page may be open, and these must not stand for it.
    if (look !== this.#looks) return this.viewer.world.removeItem(tiles.item);
    if (this.#coming) this.viewer.world.removeItem(this.#coming.item);
    this.#coming = tiles;
    tiles.item.whenFullyLoaded(() => {
      if (this.#coming !== tiles) return;
      this.viewer.world.removeItem(this.#shown.item);
      tiles.item.setOpacity(1);
      [this.#shown, this.#coming] = [tiles, null];
      this.#paint();
      this.#finishLook(look);
    });
  }

  #addTiles(opacity) {
    const { url, width, height } = this.page;
    const [low, high] = this.window;
    const maxLevel = Math.ceil(Math.log2(Math.max(width, height)));
    const tileSource = {
      width,
      height,
      maxLevel,
      minLevel: maxLevel - this.#layout.layers + 1,
      tileSize: this.#layout.tile_size,
      tileOverlap: this.#layout.tile_overlap,
      getTileUrl: (level, column, row) =>
        `${url}/tiles/${maxLevel - level}/${column}/${row}?low=${low}&high=${high}`,
    };
    return new Promise((resolve) => {
      const success = ({ item }) => resolve({ item, low, high });
      this.viewer.addTiledImage({ tileSource, opacity, preload: true, success });
    });
  }

  #paint() {
    if (!this.isOpen) return;
    const [low, high] = this.window;
    const slope = (this.#shown.high - this.#shown.low) / (high - low);
    const intercept = (this.#shown.low - low) / (high - low);
    for (const channel of document.querySelectorAll("#window-filter feComponentTransfer > *")) {
      channel.setAttribute("slope", slope);
      channel.setAttribute("intercept", intercept);
    }
    const { classList } = this.viewer.element;
    classList.toggle("previewing", slope !== 1 || intercept !== 0);
    classList.toggle("inverted", this.inverted);
    this.#tell("window");
  }

  #tell(name) {
    this.dispatchEvent(new Event(name));
  }
}

export function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}

export function boxQuery([x, y, width, height]) {
  return new URLSearchParams({ x, y, width, height });
}

// The share of the smaller box that lies in the other.
export function overlap([x1, y1, width1, height1], [x2, y2, width2, height2]) {
  const width = Math.min(x1 + width1, x2 + width2) - Math.max(x1, x2);
  const height = Math.min(y1 + height1, y2 + height2) - Math.max(y1, y2);
  return width > 0 && height > 0 ? (width * height) / Math.min(width1 * height1, width2 * height2) : 0;
}

export function grown([x, y, width, height], margin) {
  return [x - margin, y - margin, width + 2 * margin, height + 2 * margin];
}
