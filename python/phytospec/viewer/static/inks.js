// The list of what can be drawn with: classes or leaves, and the eraser.
import { byId, choice, element, swatch } from "./dom.js";
import { COLOURS } from "./spectra.js";

const ROLES = ["healthy", "diseased", "ignored", "background"];
const ERASER = [255, 255, 255];
export const NEW_LEAF = -1;
export const leafColour = (number) => COLOURS[(number - 1) % COLOURS.length];
export const ink = choice("ink");

function item(value, name, colour, ...more) {
  const radio = element("input", { type: "radio", name: "ink", value });
  const label = element("label", {}, radio, swatch(colour), element("span", { className: "name", title: name }, name));
  return element("div", { className: "ink" }, label, ...more);
}

function show(items, wanted) {
  byId("inks").replaceChildren(...items);
  const radios = [...byId("inks").querySelectorAll("input")];
  (radios.find((radio) => radio.value === String(wanted)) ?? radios[0]).checked = true;
}

export function showClasses(classes, wanted, change) {
  const row = ({ value, name, role, colour }) => {
    const roles = element("select", { title: "Its part in severity" }, ...ROLES.map((each) => new Option(each)));
    Object.assign(roles, { value: role, onchange: () => change({ value, name, role: roles.value }) });
    const rename = () => {
      const typed = prompt("The class's name", name);
      if (typed) change({ value, name: typed, role });
    };
    return item(value, name, colour, roles, element("button", { title: "Rename", onclick: rename }, "✎"));
  };
  show([...classes.map(row), item(0, "Erase", ERASER)], wanted);
}

export function showLeaves(numbers, places, wanted) {
  const leaves = numbers.map((number) => item(number, places[number - 1] ?? `Leaf ${number}`, leafColour(number)));
  show([item(NEW_LEAF, "A new leaf", ERASER), item(0, "Not a leaf", [14, 16, 17]), ...leaves], wanted);
}
