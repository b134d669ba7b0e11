// Small parts of the page. Text goes in as text, never as markup.

export const byId = (id) => document.getElementById(id);
export const cssColour = (colour) => `rgb(${colour.join(" ")})`;

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function swatch(...colours) {
  const made = element("span", { className: colours.length > 1 ? "swatch wide" : "swatch" });
  const stops = [colours[0], ...colours].map(cssColour);
  made.style.background = `linear-gradient(to right, ${stops.join(", ")}) border-box`;
  return made;
}

export function showLegend(id, entries) {
  const item = ({ name, colours }) => element("span", {}, colours.length ? swatch(...colours) : "", name);
  byId(id).replaceChildren(...entries.map(item));
}

export function tell(text, className = "") {
  const messages = byId("messages");
  if ([...messages.children].some((shown) => shown.textContent === text)) return;
  const message = element("p", { className, title: "Click to close" }, text);
  message.onclick = () => message.remove();
  messages.append(message);
}

// The radio buttons called `name`, as one value.
export const choice = (name) => ({
  get value() {
    return document.querySelector(`input[name="${name}"]:checked`)?.value;
  },
  set value(wanted) {
    document.querySelector(`input[name="${name}"][value="${wanted}"]`)?.click();
  },
});
