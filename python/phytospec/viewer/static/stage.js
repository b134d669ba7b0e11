// The canvas: it zooms and moves, and draws pictures with marks over them.
import { cssColour } from "./dom.js";

const FOOTER = 28;

export class Stage {
  #zoom = 1;
  #left = 0;
  #top = 0;
  #size = null;
  #isMoved = false;
  #isDue = false;

  // `paint` draws everything, through this stage's methods.
  constructor(canvas, paint) {
    Object.assign(this, { canvas, paint, pen: canvas.getContext("2d") });
    new ResizeObserver(() => (this.#isMoved ? this.redraw() : this.fit())).observe(canvas);
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      const fixed = this.pointOf(event);
      this.#zoom = Math.min(80, Math.max(0.02, this.#zoom * Math.exp(-event.deltaY / 500)));
      this.hold(fixed, event);
    }, { passive: false });
  }

  // Cubes of one size keep the view, so that a spot can be followed through the days.
  setSize(width, height) {
    if (this.#size?.width === width && this.#size?.height === height) return;
    this.#size = { width, height };
    this.fit();
  }

  fit() {
    if (!this.#size) return;
    const [width, height] = [this.canvas.clientWidth, this.canvas.clientHeight - FOOTER];
    this.#zoom = 0.98 * Math.min(width / this.#size.width, height / this.#size.height);
    this.#left = (width - this.#zoom * this.#size.width) / 2;
    this.#top = (height - this.#zoom * this.#size.height) / 2;
    this.#isMoved = false;
    this.redraw();
  }

  pointOf({ offsetX, offsetY }) {
    return { x: (offsetX - this.#left) / this.#zoom, y: (offsetY - this.#top) / this.#zoom };
  }

  onScreen({ x, y }) {
    return [this.#left + x * this.#zoom, this.#top + y * this.#zoom];
  }

  // Moves the view so that `point` lies under the pointer.
  hold(point, { offsetX, offsetY }) {
    this.#left = offsetX - point.x * this.#zoom;
    this.#top = offsetY - point.y * this.#zoom;
    this.#isMoved = true;
    this.redraw();
  }

  // How far apart two points look.
  distance(a, b) {
    return Math.hypot(a.x - b.x, a.y - b.y) * this.#zoom;
  }

  redraw() {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      this.canvas.width = this.canvas.clientWidth * devicePixelRatio;
      this.canvas.height = this.canvas.clientHeight * devicePixelRatio;
      this.pen.scale(devicePixelRatio, devicePixelRatio);
      this.pen.imageSmoothingEnabled = this.#zoom < 1;
      this.paint();
    });
  }

  picture(image, opacity = 1) {
    this.pen.globalAlpha = opacity;
    this.pen.drawImage(image, this.#left, this.#top, image.width * this.#zoom, image.height * this.#zoom);
    this.pen.globalAlpha = 1;
  }

  // Light on dark, so that it shows on any picture.
  #outline(colour = "#fff", width = 1.2) {
    for (const [strokeStyle, lineWidth] of [["#000", width + 2], [colour, width]]) {
      Object.assign(this.pen, { strokeStyle, lineWidth }).stroke();
    }
  }

  circle(point, radius) {
    this.pen.beginPath();
    this.pen.arc(...this.onScreen(point), radius * this.#zoom, 0, 2 * Math.PI);
    this.#outline();
  }

  pin(point, colour) {
    this.pen.beginPath();
    this.pen.arc(...this.onScreen(point), 6, 0, 2 * Math.PI);
    this.#outline(cssColour(colour), 3);
  }

  path(points) {
    this.pen.beginPath();
    for (const point of points) this.pen.lineTo(...this.onScreen(point));
    this.#outline();
    this.pin(points[0], [255, 255, 255]);
  }

  // One of `count` names. Where they crowd they shrink, so that they do not hide their leaves.
  text(point, text, count) {
    const spacing = this.#zoom * Math.sqrt((this.#size.width * this.#size.height) / count);
    const size = Math.min(15, Math.max(8, spacing / 5));
    Object.assign(this.pen, { font: `bold ${size}px sans-serif`, textAlign: "center", textBaseline: "middle" });
    Object.assign(this.pen, { strokeStyle: "#000", fillStyle: "#fff", lineWidth: size / 5 });
    this.pen.strokeText(text, ...this.onScreen(point));
    this.pen.fillText(text, ...this.onScreen(point));
  }
}

// Colours a layer into `canvas`. Each area gets a solid rim, so it shows on a map of its own colour.
export function colourLayer(canvas, { values, width, height }, colourOf, opacity) {
  const image = new ImageData(width, height);
  const words = new Uint32Array(image.data.buffer);
  const word = (bytes) => new Uint32Array(Uint8Array.from(bytes).buffer)[0];
  const shades = [];
  for (let pixel = 0; pixel < values.length; pixel++) {
    const value = values[pixel];
    if (!value) continue;
    const isInner = value === values[pixel - 1] && value === values[pixel + 1] &&
      value === values[pixel - width] && value === values[pixel + width];
    shades[value] ??= [word([...colourOf(value).map((c) => 100 + 0.6 * c), 255]), word([...colourOf(value), 255 * opacity])];
    words[pixel] = shades[value][+isInner];
  }
  Object.assign(canvas, { width, height }).getContext("2d").putImageData(image, 0, 0);
}
