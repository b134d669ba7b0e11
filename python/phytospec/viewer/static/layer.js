// An image of whole numbers that is drawn on, with its history. Points are in pixels of the cube.

export class Layer {
  #before = null;
  #undone = [];
  #done = [];

  // `onEdit` gets each change as triples: the first pixel, a length and the new value.
  constructor(values, width, onEdit) {
    Object.assign(this, { values, width, height: values.length / width, onEdit });
    this.isStale = true; // Whether its picture must be made again.
  }

  get canUndo() { return this.#done.length > 0; }
  get canRedo() { return this.#undone.length > 0; }

  // `allows` says which pixels the coming strokes may change.
  begin(value, allows = () => true) {
    this.#before = this.values.slice();
    this.put = (pixel) => {
      if (allows(pixel)) this.values[pixel] = value;
    };
  }

  commit() {
    if (!this.#before) return;
    const change = { back: runsTo(this.#before, this.values), forth: runsTo(this.values, this.#before) };
    this.#before = null;
    if (!change.forth.length) return;
    this.#done.push(change);
    this.#undone = [];
    this.#apply(change.forth);
  }

  undo() { this.#step(this.#done, this.#undone, "back"); }
  redo() { this.#step(this.#undone, this.#done, "forth"); }

  #step(from, to, way) {
    if (this.#before || !from.length) return;
    to.push(from.pop());
    this.#apply(to.at(-1)[way]);
  }

  #apply(runs) {
    for (let at = 0; at < runs.length; at += 3) this.values.fill(runs[at + 2], runs[at], runs[at] + runs[at + 1]);
    this.isStale = true;
    this.onEdit(runs);
  }

  replace(values) {
    this.begin(0);
    this.values.set(values);
    this.commit();
  }

  #span(line, left, right, wanted = () => true) {
    if (line < 0 || line >= this.height) return;
    for (let x = Math.max(0, Math.ceil(left - 0.5)); x < Math.min(this.width, right - 0.5); x++) {
      if (wanted(x + 0.5, line + 0.5)) this.put(line * this.width + x);
    }
    this.isStale = true;
  }

  // The pixels whose centres are within `radius` of the line between two points.
  stroke(from, to, radius) {
    const [a, b] = [from, to].map(({ x, y }) => ({ x: Math.floor(x) + 0.5, y: Math.floor(y) + 0.5 }));
    const [dx, dy] = [b.x - a.x, b.y - a.y];
    const isNear = (x, y) => {
      const along = Math.min(1, Math.max(0, ((x - a.x) * dx + (y - a.y) * dy) / (dx * dx + dy * dy || 1)));
      return Math.hypot(x - a.x - along * dx, y - a.y - along * dy) <= radius;
    };
    for (let line = Math.floor(Math.min(a.y, b.y) - radius); line < Math.max(a.y, b.y) + radius; line++) {
      this.#span(line, Math.min(a.x, b.x) - radius, Math.max(a.x, b.x) + radius + 1, isNear);
    }
  }

  // The pixels whose centres are inside it.
  polygon(points) {
    for (let line = 0; line < this.height; line++) {
      const y = line + 0.5;
      const crossings = points.flatMap((a, at) => {
        const b = points.at(at - 1);
        return a.y > y === b.y > y ? [] : [a.x + ((y - a.y) / (b.y - a.y)) * (b.x - a.x)];
      });
      crossings.sort((a, b) => a - b);
      for (let at = 0; at < crossings.length; at += 2) this.#span(line, crossings[at], crossings[at + 1]);
    }
  }

  // The pixels that are joined to `start`, and have its value.
  fill(start) {
    const old = this.values[start];
    const waiting = [start];
    while (waiting.length) {
      const pixel = waiting.pop();
      if (this.values[pixel] !== old) continue;
      this.put(pixel);
      if (this.values[pixel] === old) continue;
      waiting.push(pixel - this.width, pixel + this.width);
      if (pixel % this.width > 0) waiting.push(pixel - 1);
      if ((pixel + 1) % this.width > 0) waiting.push(pixel + 1);
    }
  }

  // The pixels that `isPicked` picks, anywhere.
  pick(isPicked) {
    for (let pixel = 0; pixel < this.values.length; pixel++) if (isPicked(pixel)) this.put(pixel);
  }

  // The pixels that are joined to `start` by others that `isLike` it.
  spread(start, isLike) {
    const alike = new Layer(this.values.map((_, pixel) => +isLike(pixel)), this.width);
    alike.begin(2);
    alike.fill(start);
    this.pick((pixel) => alike.values[pixel] === 2);
  }

  // Each value but 0, with a pixel in the middle of its own.
  centres() {
    const left = new Map();
    const middles = new Map();
    for (const value of this.values) if (value) left.set(value, (left.get(value) ?? 0) + 0.5);
    this.values.forEach((value, pixel) => {
      if (!value || middles.has(value)) return;
      left.set(value, left.get(value) - 1);
      if (left.get(value) > 0) return;
      const line = this.values.subarray(pixel - (pixel % this.width)).subarray(0, this.width);
      const x = (line.indexOf(value) + line.lastIndexOf(value) + 1) / 2;
      middles.set(value, { x, y: Math.floor(pixel / this.width) + 0.5 });
    });
    return middles;
  }
}

// The runs that turn `other` into `wanted`.
function runsTo(wanted, other) {
  const runs = [];
  for (let pixel = 0; pixel < wanted.length; pixel++) {
    if (wanted[pixel] === other[pixel]) continue;
    if (runs.at(-3) + runs.at(-2) === pixel && runs.at(-1) === wanted[pixel]) runs[runs.length - 2]++;
    else runs.push(pixel, 1, wanted[pixel]);
  }
  return runs;
}
