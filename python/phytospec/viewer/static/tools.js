// What the pointer does on the stage.
import { byId, choice } from "./dom.js";

const CLICK = 4; // On screen. A longer move is a drag.
const SNAP = 9;
export const tool = choice("tool");

export class Tools {
  corners = [];
  #pointer = null;
  #drag = null;

  // `editor.begin()` gives the layer, ready for strokes. `editor.pixelAt(point)` is null outside.
  constructor(stage, editor) {
    Object.assign(this, { stage, editor });
    const handlers = {
      pointerdown: this.#press, pointermove: this.#move, pointerup: this.#release,
      pointercancel: this.#release, pointerleave: this.#leave, dblclick: this.closePolygon,
    };
    for (const [name, handler] of Object.entries(handlers)) {
      stage.canvas.addEventListener(name, (event) => {
        handler.call(this, event, stage.pointOf(event));
        stage.redraw();
      });
    }
    addEventListener("beforeunload", () => this.finish());
  }

  get #radius() {
    return byId("size").value / 2;
  }

  #press(event, point) {
    if (this.#drag || !this.editor.isReady()) return;
    document.activeElement?.blur();
    this.stage.canvas.setPointerCapture(event.pointerId);
    if (event.button !== 0 || event.shiftKey || tool.value === "spectrum") {
      this.#drag = { held: point, isClick: event.button === 0 && !event.shiftKey };
    } else if (tool.value === "brush") {
      this.#drag = { layer: this.editor.begin(), last: point };
      this.#drag.layer.stroke(point, point, this.#radius);
    } else if (tool.value === "fill" && this.editor.pixelAt(point) !== null) {
      this.#edit((layer) => layer.fill(this.editor.pixelAt(point)));
    } else if (tool.value === "wand" && this.editor.pixelAt(point) !== null) {
      this.editor.wand(this.editor.pixelAt(point));
    } else if (tool.value === "grid") {
      this.editor.anchor(point);
    } else if (tool.value === "polygon") {
      const closes = this.corners.length > 2 && this.stage.distance(point, this.corners[0]) < SNAP;
      if (closes) this.closePolygon();
      else this.corners.push(point);
    }
  }

  #move(event, point) {
    const drag = this.#drag;
    if (drag?.layer) {
      drag.layer.stroke(drag.last, point, this.#radius);
      drag.last = point;
    } else if (drag && (!drag.isClick || this.stage.distance(point, drag.held) > CLICK)) {
      drag.isClick = false;
      this.stage.hold(drag.held, event);
    }
    this.#pointer = this.stage.pointOf(event);
    const { x, y } = this.#pointer;
    const isInside = this.editor.pixelAt(this.#pointer) !== null;
    byId("place").textContent = isInside ? `line ${Math.floor(y)}, sample ${Math.floor(x)}` : "";
  }

  #release() {
    if (this.#drag?.isClick && this.editor.pixelAt(this.#drag.held) !== null) this.editor.probe(this.#drag.held);
    this.#drag?.layer?.commit();
    this.#drag = null;
  }

  #leave() {
    this.#pointer = null;
  }

  #edit(draw) {
    const layer = this.editor.begin();
    draw(layer);
    layer.commit();
  }

  closePolygon() {
    if (this.corners.length > 2) this.#edit((layer) => layer.polygon(this.corners));
    this.corners = [];
  }

  // Keeps a stroke that is under way, and drops an open polygon.
  finish() {
    this.#drag?.layer?.commit();
    this.#drag = null;
    this.corners = [];
  }

  paint() {
    if (this.corners.length) this.stage.path([...this.corners, this.#pointer ?? this.corners.at(-1)]);
    if (this.#pointer && tool.value === "brush") this.stage.circle(this.#pointer, this.#radius);
  }
}
