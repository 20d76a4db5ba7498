// Images to zoom and pan, down to their real pixels. It knows nothing of what they are shown for.
//
// Images and boxes lie in one plane. A viewer looks at that plane through one or more panes, which move together.

import { element, pictureAddress } from "./dom.js";

const PREVIEW_SIDE = 1024;
const [MOST_PART_SIDE, SETTLE_MILLISECONDS] = [4096, 120];
const MOST_MAGNIFICATION = 32;
// A box gets this many pixels of room on the screen, so that it neither hides what it marks nor is too small to see.
const BOX_ROOM = 7;
const LINE_PIXELS = 16;
const [ZOOM_STEP, NUDGE_PIXELS, LEAST_DRAG] = [1.5, 120, 6];
const UNMOVED = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
];

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function mapped(matrix, [x, y]) {
  const point = matrix.transformPoint({ x, y });
  return [point.x / point.w, point.y / point.w];
}

/** The box [x, y, width, height] round some points. */
function around(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  return [x, y, Math.max(...xs) - x, Math.max(...ys) - y];
}

const corners = ([x, y, width, height]) => [
  [x, y],
  [x + width, y],
  [x, y + height],
  [x + width, y + height],
];
const mappedBox = (matrix, box) => around(corners(box).map((corner) => mapped(matrix, corner)));
const clamped = (value, low, high) => Math.max(low, Math.min(high, value));

function place(mark, box) {
  ["left", "top", "width", "height"].forEach((name, part) => (mark.style[name] = `${box[part]}px`));
}

/** An image of the collection in the plane: a preview of all of it, under the part in view at full detail. */
export class Layer {
  /** `matrix` is 3×3, and maps the image's pixels onto the plane. */
  constructor(id, width, height, matrix = UNMOVED) {
    const [[a, b, c], [d, e, f], [g, h, i]] = matrix;
    Object.assign(this, { id, width, height });
    this.matrix = new DOMMatrix([a, d, 0, g, b, e, 0, h, 0, 0, 1, 0, c, f, 0, i].map((value) => value / i));
    this.bounds = mappedBox(this.matrix, [0, 0, width, height]);
    const [centre, beside] = [0, 1].map((step) => mapped(this.matrix, [width / 2 + step, height / 2]));
    this.pixel = Math.hypot(centre[0] - beside[0], centre[1] - beside[1]);
    this.element = element("div", { className: "layer" });
    this.#add(pictureAddress(id, { side: PREVIEW_SIDE }), [0, 0, width, height]);
  }

  #pictures = [];
  #wanted;
  #view = new DOMMatrix();

  async #add(src, region) {
    const image = element("img", { src, alt: "", draggable: false });
    const isPreview = !this.#wanted;
    await image.decode().catch(() => {});
    if (!image.naturalWidth || !(isPreview || src === this.#wanted)) return;
    this.#pictures[isPreview ? 0 : 1] = { image, region };
    this.element.replaceChildren(...this.#pictures.flatMap((picture) => picture.image));
    this.draw(this.#view);
  }

  draw(view) {
    this.#view = view;
    this.#pictures.forEach(({ image, region: [x, y, width, height] }) => {
      const [across, down] = [width / image.naturalWidth, height / image.naturalHeight];
      image.style.transform = view.multiply(this.matrix).translate(x, y).scale(across, down);
      image.classList.toggle("crisp", across <= 1 && view.a * this.pixel * devicePixelRatio >= 2);
    });
  }

  /** Fetch what lies in a pane of this size, with as much detail as the screen shows. */
  sharpen(size) {
    const [x, y, width, height] = mappedBox(this.#view.multiply(this.matrix).inverse(), [0, 0, ...size]);
    const [left, top] = [Math.floor(Math.max(0, x)), Math.floor(Math.max(0, y))];
    const [right, bottom] = [Math.ceil(Math.min(this.width, x + width)), Math.ceil(Math.min(this.height, y + height))];
    if (right <= left || bottom <= top) return;
    const region = [left, top, right - left, bottom - top];
    const detail = Math.min(1, this.#view.a * this.pixel * devicePixelRatio);
    const side = Math.min(MOST_PART_SIDE, Math.ceil(detail * Math.max(region[2], region[3])));
    const src = pictureAddress(this.id, { region, side }, "part");
    if (src === this.#wanted) return;
    this.#wanted = src;
    this.#add(src, region);
  }
}

export class Viewer {
  #panes;
  #layers = [];
  #boxes = [];
  #centre = [0, 0];
  #scale = 1;
  #isFitted = true;
  #settling;
  #pointers = new Map();
  #onbox = null;
  /** The box that is being dragged: its first corner in the plane, and its `mark`. */
  #drawing = null;

  /** Called after each move. */
  onchange = () => {};

  /** `panes` are elements of one size. The first is always visible. */
  constructor(panes) {
    this.#panes = panes;
    for (const pane of panes) {
      pane.classList.add("pane");
      pane.onwheel = (event) => this.#wheel(pane, event);
      pane.onpointerdown = (event) => this.#press(pane, event);
      pane.onpointermove = (event) => this.#drag(pane, event);
      pane.onpointerup = pane.onpointercancel = (event) => this.#release(pane, event);
      pane.ondblclick = (event) =>
        this.#isFitted ? this.zoom(Math.max(2, 1 / this.magnification), this.#at(pane, event)) : this.fit();
    }
    new ResizeObserver(() => (this.#isFitted ? this.fit() : this.#draw())).observe(panes[0]);
  }

  get onbox() {
    return this.#onbox;
  }

  /** While this is set, a drag draws a box and gives it in whole pixels. Shift, or a second finger, still moves the images. */
  set onbox(listener) {
    this.#onbox = listener;
    for (const pane of this.#panes) pane.classList.toggle("drawing", Boolean(listener));
  }

  /** `layers` has a list for each pane, of which the first is seen and the others are kept ready. The view stays. */
  show(layers, boxes = [], current = -1) {
    this.#layers = layers.flat();
    this.#boxes = [];
    this.#panes.forEach((pane, at) => {
      const own = layers[at] ?? [];
      own.forEach((layer, rank) => (layer.element.hidden = rank > 0));
      const marks = boxes.map((box, rank) => ({
        box,
        mark: element("div", { className: rank === current ? "marked current" : "marked" }),
      }));
      this.#boxes.push(...marks);
      pane.replaceChildren(...own.map((layer) => layer.element), ...marks.map(({ mark }) => mark));
    });
    if (this.#isFitted) this.fit();
    else this.#draw();
  }

  /** Screen pixels for one pixel of the finest image. */
  get magnification() {
    return this.#scale * devicePixelRatio * Math.min(...this.#layers.map((layer) => layer.pixel));
  }

  fit() {
    this.#isFitted = true;
    if (!this.#layers.length || !this.#size[0]) return;
    const [x, y, width, height] = this.#bounds;
    [this.#centre, this.#scale] = [[x + width / 2, y + height / 2], this.#scaleFor(this.#bounds)];
    this.#draw();
  }

  /** Centre a box of the plane with room round it, at up to `magnification`. */
  reveal([x, y, width, height], magnification = 3) {
    const scale = Math.min(
      this.#scaleFor([x, y, 2 * width, 2 * height]),
      (this.#scale * magnification) / this.magnification,
    );
    this.#look([x + width / 2, y + height / 2], Math.max(scale, this.#scaleFor(this.#bounds)));
  }

  /** The point `at`, in screen pixels from the pane's centre, stays where it is. */
  zoom(factor, at = [0, 0]) {
    if (!this.#layers.length) return;
    const [fitted, real] = [this.#scaleFor(this.#bounds), this.#scale / this.magnification];
    const scale = clamped(this.#scale * factor, Math.min(fitted, real), Math.max(fitted, real * MOST_MAGNIFICATION));
    this.#look(
      this.#centre.map((value, axis) => value + at[axis] / this.#scale - at[axis] / scale),
      scale,
    );
  }

  /** Zoom in by one step, or with -1 out. */
  step(direction) {
    this.zoom(ZOOM_STEP ** direction);
  }

  /** Look further in the direction of an arrow key. */
  nudge(key) {
    this.#pan(ARROWS[key].map((way) => -way * NUDGE_PIXELS));
  }

  #pan(by) {
    if (this.#layers.length)
      this.#look(
        this.#centre.map((value, axis) => value - by[axis] / this.#scale),
        this.#scale,
      );
  }

  get #size() {
    return [this.#panes[0].clientWidth, this.#panes[0].clientHeight];
  }

  get #bounds() {
    return around(this.#layers.flatMap((layer) => corners(layer.bounds)));
  }

  #scaleFor([, , width, height]) {
    return Math.min(this.#size[0] / width, this.#size[1] / height);
  }

  #look(centre, scale) {
    const bounds = this.#bounds;
    this.#centre = centre.map((value, axis) => clamped(value, bounds[axis], bounds[axis] + bounds[axis + 2]));
    [this.#scale, this.#isFitted] = [scale, false];
    this.#draw();
  }

  #draw() {
    const size = this.#size;
    if (!this.#layers.length || !size[0]) return;
    // On whole pixels of the screen, or real pixels would be blurred.
    const shift = size.map(
      (length, axis) =>
        Math.round((length / 2 - this.#centre[axis] * this.#scale) * devicePixelRatio) / devicePixelRatio,
    );
    const view = new DOMMatrix().translate(...shift).scale(this.#scale);
    for (const layer of this.#layers) layer.draw(view);
    for (const { box, mark } of this.#boxes) {
      const [x, y, width, height] = mappedBox(view, box);
      place(mark, [x - BOX_ROOM, y - BOX_ROOM, width + 2 * BOX_ROOM, height + 2 * BOX_ROOM]);
    }
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => this.#layers.forEach((layer) => layer.sharpen(size)), SETTLE_MILLISECONDS);
    this.onchange();
  }

  #at(pane, event) {
    const { x, y, width, height } = pane.getBoundingClientRect();
    return [event.clientX - x - width / 2, event.clientY - y - height / 2];
  }

  #wheel(pane, event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? LINE_PIXELS : 1);
    // A pinch on a touchpad arrives as a wheel with Ctrl, in small steps.
    this.zoom(2 ** (-pixels / (event.ctrlKey ? 100 : 300)), this.#at(pane, event));
  }

  #press(pane, event) {
    if (event.button) return;
    pane.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, this.#at(pane, event));
    this.#drawing?.mark.remove();
    const draws = this.#onbox && this.#layers.length && !event.shiftKey && this.#pointers.size === 1;
    this.#drawing = draws
      ? { start: this.#inPlane(pane, event), mark: element("div", { className: "marked drawn" }) }
      : null;
  }

  /** The nearest point of the images. */
  #inPlane(pane, event) {
    const bounds = this.#bounds;
    const point = this.#at(pane, event).map((value, axis) => Math.round(this.#centre[axis] + value / this.#scale));
    return point.map((value, axis) => clamped(value, bounds[axis], bounds[axis] + bounds[axis + 2]));
  }

  #stretchBox(pane, event) {
    const { start, mark } = this.#drawing;
    const box = around([start, this.#inPlane(pane, event)]);
    const corner = this.#size.map((length, axis) => length / 2 + (box[axis] - this.#centre[axis]) * this.#scale);
    place(mark, [...corner, box[2] * this.#scale, box[3] * this.#scale]);
    pane.append(mark);
    return box;
  }

  #release(pane, event) {
    this.#pointers.delete(event.pointerId);
    if (!this.#drawing) return;
    const box = this.#stretchBox(pane, event);
    this.#drawing.mark.remove();
    this.#drawing = null;
    if (event.type === "pointerup" && Math.min(box[2], box[3]) * this.#scale >= LEAST_DRAG) this.#onbox?.(box);
  }

  // One finger pans. Of two, the one that moves stretches the image away from the other.
  #drag(pane, event) {
    const [before, now] = [this.#pointers.get(event.pointerId), this.#at(pane, event)];
    if (!before) return;
    this.#pointers.set(event.pointerId, now);
    const other = [...this.#pointers.values()].find((point) => point !== now);
    const reach = ([x, y]) => Math.hypot(x - other[0], y - other[1]) || 1;
    if (this.#drawing) this.#stretchBox(pane, event);
    else if (other) this.zoom(reach(now) / reach(before), other);
    else this.#pan([now[0] - before[0], now[1] - before[1]]);
  }
}
