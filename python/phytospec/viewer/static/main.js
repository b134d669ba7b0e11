// The page's state, and what each control does to it.
import { byId, choice, element, showLegend, tell } from "./dom.js";
import { NEW_LEAF, ink, leafColour, showClasses, showLeaves } from "./inks.js";
import { Layer } from "./layer.js";
import { ScorePlot } from "./scores.js";
import { Saver, get, getPicture, getValues, post } from "./server.js";
import { Spectra } from "./spectra.js";
import { Stage, colourLayer } from "./stage.js";
import { Tools, tool } from "./tools.js";

const HINTS = {
  spectrum: "Click for a spectrum. Drag to move, scroll to zoom, and press 0 to see all.",
  brush: "Drag to paint. Drag with the right button or Shift to move.",
  polygon: "Click each corner. Click the first again, or press Enter, to close it. Esc drops it.",
  fill: "Click an area to fill it. To join two leaves, choose one in the list and click the other.",
  wand: "Click to fill the area around that has a similar spectrum.",
  grid: "Choose a well in the list, and click its leaf. All the others are then named from it.",
};
const layerChoice = choice("layer");
const drawing = element("canvas");
const edited = new Map(); // The layers of each cube that has a history.
const lastInk = {};
let study; // Its cubes, classes and the command that maps it.
let cube = null; // The facts and layers of the one in view.
let picture = null;
let map = null;
let suggested = null; // The next place to label.
let leafCentres = new Map();

const layer = () => cube.layers[layerChoice.value];
const isLabelling = () => layerChoice.value === "labels";
const leafName = (number) => cube.places[number - 1] ?? (cube.places.length ? `? ${number}` : number);
const reporting = (work) => (...given) => Promise.resolve(work(...given)).catch((error) => tell(error.message, "error"));

// Runs one call at a time, and then the newest that came meanwhile. `work` can ask if it is outdated.
function newest(work) {
  let calls = 0;
  let running = Promise.resolve();
  return (...given) => {
    const call = ++calls;
    const isOutdated = () => call !== calls;
    return (running = running.then(reporting(() => isOutdated() || work(isOutdated, ...given))));
  };
}

export const stage = new Stage(byId("stage"), paint);
const spectra = new Spectra(() => stage.redraw());
const saver = new Saver((error, isDone) => {
  byId("saved").textContent = error ? `Not saved: ${error.message}` : isDone ? "Saved" : "Saving…";
  byId("saved").className = error ? "failed" : "";
});
const scorePlot = new ScorePlot(byId("scores"), (isPicked) => {
  drawOn((drawn) => drawn.pick(isPicked));
  showScores();
});
const tools = new Tools(stage, {
  isReady: () => cube !== null,
  pixelAt: ({ x, y }) =>
    cube && x >= 0 && x < cube.samples && y >= 0 && y < cube.lines ? Math.floor(y) * cube.samples + Math.floor(x) : null,
  begin() {
    const leaves = cube.layers.leaves.values.slice();
    const value = +ink.value === NEW_LEAF ? leaves.reduce((a, b) => Math.max(a, b), cube.places.length) + 1 : +ink.value;
    layer().begin(value, byId("within").checked && value ? (pixel) => leaves[pixel] > 0 : undefined);
    byId("show-layer").checked = true;
    return layer();
  },
  wand: reporting(async (pixel) => {
    const shown = cube;
    await loadScores();
    if (shown === cube) drawOn((drawn) => drawn.spread(pixel, scorePlot.likeness(pixel, +byId("tolerance").value)));
  }),
  anchor: reporting(async ({ x, y }) => {
    const { row, layers } = cube;
    layers.leaves.replace(await getValues(`cubes/${row}/grid?leaf=${ink.value}&line=${y}&sample=${x}`));
  }),
  probe: reporting(async (point) => {
    const [row, axes] = [cube.row, chartAxes(cube)];
    const [line, sample] = [Math.floor(point.y), Math.floor(point.x)];
    const { values } = await get(`cubes/${row}/spectrum?line=${line}&sample=${sample}`);
    spectra.add({
      row,
      values,
      point: { x: sample + 0.5, y: line + 0.5 },
      name: `${line}, ${sample} in ${study.cubes[row].name.split("/").at(-1)}`,
      ...axes,
    });
  }),
});

function chartAxes({ wavelengths, bands, unit }) {
  return {
    bands: wavelengths ?? Array.from({ length: bands }, (_, band) => band + 1),
    titles: [wavelengths ? "wavelength (nm)" : "band", unit],
  };
}

function drawOn(draw) {
  const drawn = tools.editor.begin();
  draw(drawn);
  drawn.commit();
}

const classColour = (value) => study.classes.find((each) => each.value === value)?.colour ?? [255, 255, 255];

async function loadScores() {
  const shown = cube;
  shown.scores ??= getValues(`cubes/${shown.row}/scores`);
  const scores = await shown.scores;
  if (shown === cube) scorePlot.set(scores, shown.layers.leaves.values);
}

const showScores = newest(async () => {
  if (!cube || !byId("score-plot").open) return;
  await loadScores();
  if (cube) scorePlot.draw(cube.layers.labels.values, classColour);
});

const showClassMeans = reporting(async () => {
  const shown = cube;
  await saver.allSaved();
  const { means } = await get(`cubes/${shown.row}/means`);
  if (!means.length) tell("This cube has no labels yet.");
  for (const { value, values } of means) {
    const name = `${study.classes.find((each) => each.value === value)?.name}, mean in cube ${shown.row + 1}`;
    spectra.add({ values, name, colour: classColour(value), ...chartAxes(shown) });
  }
});

const goToNextPlace = reporting(async () => {
  await saver.allSaved();
  const { row, line, sample } = await get(`cubes/${byId("cubes").selectedIndex}/next`);
  suggested = { row, point: { x: sample + 0.5, y: line + 0.5 } };
  if (row !== cube?.row) goTo(row);
  stage.fit();
});

function paint() {
  if (!cube) return;
  stage.picture(picture);
  if (map && byId("show-map").checked && isLabelling()) stage.picture(map, byId("opacity").value / 100);
  if (layer().isStale) {
    colourLayer(drawing, layer(), isLabelling() ? classColour : leafColour, isLabelling() ? 0.5 : 0.35);
    layer().isStale = false;
  }
  if (byId("show-layer").checked) stage.picture(drawing);
  const showsNames = !isLabelling() || (map && leafCentres.size > 1) || (cube.places.length && tool.value === "spectrum");
  if (showsNames) leafCentres.forEach((point, leaf) => stage.text(point, leafName(leaf), leafCentres.size));
  for (const { row, point, colour } of spectra.shown) if (row === cube.row) stage.pin(point, colour);
  if (suggested?.row === cube.row) stage.circle(suggested.point, Math.max(5, Math.min(cube.lines, cube.samples) / 20));
  tools.paint();
}

function showControls() {
  byId("grid-tool").hidden = isLabelling() || !cube?.hasGrid;
  if (tool.value === "grid" && byId("grid-tool").hidden) tool.value = "spectrum";
  byId("hint").textContent = HINTS[tool.value];
  byId("size-name").value = `${byId("size").value} px`;
  byId("tolerance-row").hidden = tool.value !== "wand";
  byId("next-place").disabled = byId("map-style").disabled = !study.command;
  byId("add-class").hidden = !isLabelling();
  byId("undo").disabled = !(cube && layer().canUndo);
  byId("redo").disabled = !(cube && layer().canRedo);
  stage.redraw();
}

function showInks() {
  const places = cube?.places ?? [];
  const numbers = new Set([...places.map((_, at) => at + 1), ...leafCentres.keys()]);
  if (isLabelling()) showClasses(study.classes, lastInk.labels, changeClass);
  else showLeaves([...numbers].sort((a, b) => a - b), places, lastInk.leaves);
  if (cube) layer().isStale = true;
  showControls();
}

function nameCube(row) {
  const { name, labelled } = study.cubes[row];
  byId("cubes").options[row].text = `${row + 1}. ${name}${labelled ? " ✎" : ""}`;
}

const changeClass = reporting(async (change) => {
  const { value, classes } = await post("classes", change).finally(showInks);
  study.classes = classes;
  lastInk.labels = value;
  showInks();
});

function pictureAddress({ row, bands, wavelengths, components, indices: own }) {
  const indices = [...own, ...components];
  const [show, band] = [byId("show"), byId("band")];
  const wanted = show.value;
  show.replaceChildren(new Option("Colour", "colour"), new Option("One band", "band"), ...indices.map((name) => new Option(name)));
  show.value = wanted === "band" || indices.includes(wanted) ? wanted : "colour";
  band.max = bands - 1;
  byId("band-row").hidden = show.value !== "band";
  byId("band-name").value = wavelengths ? `${Math.round(wavelengths[band.value])} nm` : +band.value + 1;
  const query = { colour: "", band: `band=${band.value}` }[show.value] ?? `index=${show.value}`;
  return `cubes/${row}/picture?${query}`;
}

const showPicture = newest(async () => {
  const shown = cube;
  const answer = shown && (await getPicture(pictureAddress(shown)));
  if (!shown || shown !== cube) return;
  picture = answer.image;
  showLegend("picture-legend", answer.legend);
  stage.redraw();
});

const showMap = newest(async (isOutdated) => {
  const shown = cube;
  if (!shown || !study.command) return;
  await saver.allSaved();
  const answer = await getPicture(`cubes/${shown.row}/map?style=${byId("map-style").value}`);
  if (isOutdated() || shown !== cube) return;
  map = answer.image;
  const text = (value) => value?.toLocaleString("en", { maximumFractionDigits: value < 1 ? 3 : 1 }) ?? "";
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  byId("leaves").replaceChildren(row("th", answer.columns), ...answer.rows.map(([leaf, ...values]) => row("td", [`${leafName(leaf)}`, ...values.map(text)])));
  showLegend("map-legend", answer.legend);
  byId("command").textContent = study.command;
  byId("results").hidden = false;
  answer.notes.forEach((note) => tell(note));
  stage.redraw();
});

async function loadLayers(row, width) {
  const layers = {};
  await Promise.all(["labels", "leaves"].map(async (name) => {
    layers[name] = new Layer(await getValues(`cubes/${row}/${name}`), width, (runs) => {
      saver.add({ row, layer: name, runs });
      edited.set(row, layers);
      study.cubes[row].labelled = layers.labels.values.some(Boolean);
      nameCube(row);
      suggested = null;
      showScores();
      if (name === "labels") return showControls();
      leafCentres = layers.leaves.centres();
      showInks();
      showMap();
    });
  }));
  return layers;
}

const loadCube = newest(async (isOutdated, row) => {
  const facts = { ...(await get(`cubes/${row}`)), row };
  const [layers, answer] = await Promise.all([edited.get(row) ?? loadLayers(row, facts.samples), getPicture(pictureAddress(facts))]);
  study.classes = (await get("classes")).classes; // Its labels may have brought new ones.
  if (isOutdated()) return;
  cube = { ...facts, layers };
  picture = answer.image;
  leafCentres = layers.leaves.centres();
  showLegend("picture-legend", answer.legend);
  facts.notes.forEach((note) => tell(note));
  stage.setSize(facts.samples, facts.lines);
  document.body.dataset.cube = row;
  showScores();
  showInks();
  showMap();
});

function goTo(row) {
  if (!study.cubes[row]) return;
  tools.finish();
  cube = map = null; // Nothing may be drawn on one cube while another is named.
  scorePlot.set(null);
  delete document.body.dataset.cube;
  byId("cubes").selectedIndex = row;
  byId("details").textContent = byId("details").title = study.cubes[row].details;
  byId("previous").disabled = row === 0;
  byId("next").disabled = row === study.cubes.length - 1;
  byId("results").hidden = true;
  byId("messages").replaceChildren();
  history.replaceState(null, "", `#${row + 1}`);
  showControls();
  loadCube(row);
}

const train = reporting(async () => {
  byId("train").disabled = true;
  byId("trained").textContent = "Training…";
  byId("held-out").textContent = "";
  byId("messages").replaceChildren();
  let summary = "";
  try {
    await saver.allSaved();
    const answer = await post("train", { recipe: byId("recipe").value });
    Object.assign(study, { command: answer.command, classes: answer.classes });
    answer.notes.forEach((note) => tell(note));
    byId("show-map").checked = true;
    layerChoice.value = "labels";
    showInks();
    await showMap();
    summary = answer.summary;
  } finally {
    byId("trained").textContent = summary;
    byId("train").disabled = false;
  }
  byId("held-out").textContent = (await get("held-out")).summary;
});

function undo() {
  if (tools.corners.length) tools.corners.pop();
  else if (cube) layer().undo();
}

const click = (id) => () => byId(id).click();
const KEYS = {
  ArrowLeft: click("previous"), ArrowRight: click("next"),
  m: click("show-map"), l: click("show-layer"), t: click("train"), n: click("next-place"),
  Enter: () => tools.closePolygon(), Escape: () => tools.finish(),
  "[": () => byId("size").stepDown(), "]": () => byId("size").stepUp(),
  0: () => stage.fit(), e: () => (ink.value = 0),
  ...Object.fromEntries(Object.keys(HINTS).map((name) => [name[0], () => (tool.value = name)])),
  ...Object.fromEntries([..."123456789"].map((digit) => [digit, () => (ink.value = digit)])),
};

function onKey(event) {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const redo = () => cube && layer().redo();
  const action = event.ctrlKey || event.metaKey ? { z: event.shiftKey ? redo : undo, y: redo }[key] : KEYS[key];
  const hasOwnUse = key.startsWith("Arrow") ? "select, [type=range]" : key === "Enter" ? "button" : "#new-class";
  if (!action || event.altKey || event.target.matches(`#new-class, ${hasOwnUse}`)) return;
  event.preventDefault();
  action();
  showControls();
}

function connect() {
  addEventListener("keydown", onKey);
  document.body.addEventListener("input", showControls);
  byId("previous").onclick = () => goTo(byId("cubes").selectedIndex - 1);
  byId("next").onclick = () => goTo(byId("cubes").selectedIndex + 1);
  byId("cubes").onchange = () => goTo(byId("cubes").selectedIndex);
  byId("show").onchange = byId("band").oninput = () => showPicture();
  byId("undo").onclick = undo;
  byId("redo").onclick = () => layer().redo();
  byId("train").onclick = train;
  byId("map-style").onchange = () => showMap();
  byId("score-plot").ontoggle = () => showScores();
  byId("class-means").onclick = showClassMeans;
  byId("next-place").onclick = goToNextPlace;
  byId("reset").onclick = reporting(async () => {
    const reset = cube && layer();
    reset?.replace(await getValues(`cubes/${cube.row}/${layerChoice.value}?original=1`));
  });
  byId("inks").addEventListener("click", (event) => {
    if (event.target.name !== "ink") return;
    lastInk[layerChoice.value] = ink.value;
    if (tool.value === "spectrum") tool.value = "brush";
  });
  byId("add-class").onsubmit = (event) => {
    event.preventDefault();
    changeClass({ name: byId("new-class").value });
    event.target.reset();
  };
  for (const radio of document.getElementsByName("tool")) radio.onchange = () => tools.finish();
  for (const radio of document.getElementsByName("layer")) {
    radio.onchange = () => {
      tools.finish();
      byId("within").checked = !isLabelling();
      showInks();
    };
  }
}

reporting(async () => {
  study = await get("study");
  document.title = `${study.title} - phytospec`;
  byId("saved").textContent = `Labels are saved in ${study.folder.split(/[/\\]/).at(-1)}`;
  for (const row of study.cubes.keys()) {
    byId("cubes").add(new Option());
    nameCube(row);
  }
  connect();
  const marked = location.hash.slice(1) - 1;
  goTo(study.cubes[marked] ? marked : 0);
})();
