// A cube's pixels on their first two principal components, where a lasso picks them.
const SIDE = 300;
const MARGIN = 0.04;

export class ScorePlot {
  #scores = null;
  #cells = null; // Each pixel's place in the plot, or -1.
  #lasso = null;

  // `onLasso` gets a function that tells whether a pixel was picked.
  constructor(canvas, onLasso) {
    Object.assign(canvas, { width: SIDE, height: SIDE });
    Object.assign(this, { canvas, pen: canvas.getContext("2d", { willReadFrequently: true }) });
    const place = ({ offsetX, offsetY }) => [offsetX, offsetY].map((at) => (at * SIDE) / canvas.clientWidth);
    canvas.onpointerdown = (event) => {
      if (!this.#cells) return;
      canvas.setPointerCapture(event.pointerId);
      this.#lasso = new Path2D();
      this.#lasso.moveTo(...place(event));
    };
    canvas.onpointermove = (event) => {
      if (!this.#lasso) return;
      this.#lasso.lineTo(...place(event));
      this.pen.strokeStyle = "#fff";
      this.pen.stroke(this.#lasso);
    };
    canvas.onpointerup = () => {
      if (!this.#lasso) return;
      this.pen.clearRect(0, 0, SIDE, SIDE);
      this.pen.fill(this.#lasso);
      this.#lasso = null;
      const { data } = this.pen.getImageData(0, 0, SIDE, SIDE);
      onLasso((pixel) => this.#cells[pixel] >= 0 && data[4 * this.#cells[pixel] + 3] > 127);
    };
  }

  // `scores` are three images, one after the other. The plot shows the pixels of the leaves.
  set(scores, leaves) {
    this.#scores = scores;
    this.#cells = scores && new Int32Array(leaves.length).fill(-1);
    if (!scores) return;
    const hasLeaves = leaves.some(Boolean);
    const isShown = (pixel) => scores[pixel] && (leaves[pixel] || !hasLeaves);
    const [across, down] = [0, 1].map((axis) => {
      const values = scores.subarray(axis * leaves.length, (axis + 1) * leaves.length);
      const sorted = values.filter((_, pixel) => isShown(pixel)).sort();
      const [low, high] = [0.0005, 0.9995].map((share) => sorted[Math.floor(share * sorted.length)]);
      const share = (pixel) => MARGIN + ((1 - 2 * MARGIN) * (values[pixel] - low)) / (high - low || 1);
      return (pixel) => Math.min(SIDE - 1, Math.max(0, Math.floor(SIDE * share(pixel))));
    });
    for (let pixel = 0; pixel < leaves.length; pixel++) {
      if (isShown(pixel)) this.#cells[pixel] = (SIDE - 1 - down(pixel)) * SIDE + across(pixel);
    }
  }

  // Brighter where pixels are many. Labelled ones have their class's colour.
  draw(labels, colourOf) {
    const image = new ImageData(SIDE, SIDE);
    this.#cells?.forEach((cell, pixel) => {
      if (cell < 0) return;
      const at = 4 * cell;
      if (labels[pixel]) image.data.set([...colourOf(labels[pixel]), 255], at);
      else if (image.data[at + 3] < 255) image.data.set([215, 220, 225, Math.min(254, 110 + 0.6 * image.data[at + 3])], at);
    });
    this.pen.putImageData(image, 0, 0);
  }

  // Whether a pixel's spectrum is like that of `start`. `tolerance` is in percent of the scores' range.
  likeness(start, tolerance) {
    const [scores, count] = [this.#scores, this.#cells.length];
    const gap = (pixel, axis) => scores[axis * count + pixel] - scores[axis * count + start];
    return (pixel) => Math.hypot(gap(pixel, 0), gap(pixel, 1), gap(pixel, 2)) <= 655.35 * tolerance;
  }
}
