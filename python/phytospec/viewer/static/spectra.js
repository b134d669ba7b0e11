// The spectra that were clicked, as a chart and a list. They stay while the cube changes.
import { byId, cssColour, element, swatch } from "./dom.js";

export const COLOURS = [
  [53, 101, 181], [232, 121, 12], [194, 51, 77], [27, 138, 120], [142, 91, 181],
  [138, 90, 43], [211, 111, 177], [107, 114, 128], [168, 168, 32], [23, 170, 205],
];
const PLOT = { left: 44, right: 304, top: 10, bottom: 186 };

function shape(tag, attributes, text = "") {
  const made = document.createElementNS(byId("chart").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

// Where values lie between two ends, and some round values to mark.
function axis(values, start, end) {
  const low = values.reduce((a, b) => Math.min(a, b));
  const span = values.reduce((a, b) => Math.max(a, b)) - low || 1;
  const power = 10 ** Math.floor(Math.log10(span / 6));
  const step = power * [1, 2, 5, 10].find((factor) => span / (power * factor) <= 6);
  const first = Math.ceil(low / step);
  const ticks = Array.from({ length: Math.floor((low + span) / step) - first + 1 }, (_, at) => (first + at) * step);
  return { place: (value) => start + ((value - low) / span) * (end - start), ticks: ticks.map((t) => +t.toPrecision(6)) };
}

export class Spectra {
  shown = [];

  constructor(onChange) {
    this.onChange = onChange;
    byId("clear-spectra").onclick = () => this.#show([]);
    this.#show([]);
  }

  // `spectrum` has a name, and `bands` and `values` with their two titles. A pixel's has its row and point.
  add(spectrum) {
    const kept = this.shown.slice(1 - COLOURS.length);
    const colour = COLOURS.find((free) => kept.every((other) => other.colour !== free));
    this.#show([...kept, { colour, ...spectrum }]);
  }

  #show(spectra) {
    this.shown = spectra;
    const item = (spectrum) => element("div", { className: "spectrum" },
      swatch(spectrum.colour),
      element("span", { className: "name", title: spectrum.name }, spectrum.name),
      element("button", { title: "Remove", onclick: () => this.#show(spectra.filter((s) => s !== spectrum)) }, "×"));
    byId("spectra").replaceChildren(...spectra.map(item));
    byId("clear-spectra").disabled = !spectra.length;
    byId("chart").replaceChildren(...this.#chart());
    this.onChange();
  }

  #chart() {
    const label = (x, y, text, more) => shape("text", { x, y, "text-anchor": "middle", ...more }, text);
    if (!this.shown.length) return [label(160, 110, "Click a pixel with the Spectrum tool.")];
    const x = axis(this.shown.flatMap(({ bands }) => bands), PLOT.left, PLOT.right);
    const y = axis([0, ...this.shown.flatMap(({ values }) => values)], PLOT.bottom, PLOT.top);
    const curve = ({ bands, values, colour }) => {
      const step = (value, at) => value === null ? "" : `${values[at - 1] == null ? "M" : "L"}${x.place(bands[at])} ${y.place(value)}`;
      return shape("path", { d: values.map(step).join(""), stroke: cssColour(colour) });
    };
    const [across, up] = this.shown.at(-1).titles;
    return [
      ...x.ticks.map((tick) => label(x.place(tick), PLOT.bottom + 14, tick)),
      ...y.ticks.flatMap((tick) => [
        shape("line", { x1: PLOT.left, x2: PLOT.right, y1: y.place(tick), y2: y.place(tick) }),
        label(PLOT.left - 4, y.place(tick) + 3, tick, { "text-anchor": "end" }),
      ]),
      label(174, 214, across),
      label(-98, 11, up, { transform: "rotate(-90)" }),
      ...this.shown.map(curve),
    ];
  }
}
