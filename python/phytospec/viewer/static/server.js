// Requests. Addresses are relative, so each one carries the token that is in the page's own.

async function request(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("phytospec view is not running any more.");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

export const get = async (path) => (await request(path)).json();
export const getValues = async (path) => new Uint16Array(await (await request(path)).arrayBuffer());
export const post = async (path, content, keepalive = false) =>
  (await request(path, { method: "POST", body: JSON.stringify(content), keepalive })).json();

// An answer whose `image` is ready to draw.
export async function getPicture(path) {
  const answer = await get(path);
  const image = new Image();
  image.src = answer.image;
  await image.decode();
  return { ...answer, image };
}

const MOST_PARTING_BYTES = 60_000; // Browsers send no more than 64 KiB for a tab that closes.
const RETRY_MS = 2000;

// Sends each edit at once, in order, and keeps it until the server has saved it.
export class Saver {
  #tab = crypto.randomUUID();
  #count = 0;
  #waiting = [];
  #sending = null;
  #error = null;

  constructor(onChange) {
    this.onChange = onChange;
    addEventListener("pagehide", () => this.#waiting.length && post("edits", this.#content(), true));
    addEventListener("beforeunload", (event) => {
      if (this.#error || JSON.stringify(this.#content()).length > MOST_PARTING_BYTES) event.preventDefault();
    });
    setInterval(() => this.#error && this.#send(), RETRY_MS);
  }

  #content() {
    return { tab: this.#tab, edits: this.#waiting };
  }

  add(edit) {
    this.#waiting.push({ ...edit, number: ++this.#count });
    this.onChange(this.#error, false);
    this.#send();
  }

  #send() {
    this.#sending ??= this.#drain().finally(() => (this.#sending = null));
    return this.#sending;
  }

  async #drain() {
    try {
      while (this.#waiting.length) {
        const { saved } = await post("edits", this.#content());
        this.#waiting = this.#waiting.filter((edit) => edit.number > saved);
        this.#error = null;
        this.onChange(null, !this.#waiting.length);
      }
    } catch (error) {
      this.#error = error;
      this.onChange(error, false);
    }
  }

  async allSaved() {
    await this.#send();
    if (this.#error) throw this.#error;
  }
}
