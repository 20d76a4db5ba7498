// Calls to the JSON API. Every argument travels in the address; a body is an uploaded image.

const token = new URLSearchParams(location.search).get("token");

// A byte of a file's name that is not UTF-8 arrives as a lone surrogate, and goes back as that byte.
const rawByte = (character) => (/^[\udc80-\udcff]$/u.test(character) ? character.charCodeAt(0) - 0xdc00 : null);

function spelled(text, prefix, otherwise) {
  const spell = (character) => (rawByte(character) ? prefix + rawByte(character).toString(16) : otherwise(character));
  return Array.from(String(text), spell).join("");
}

let roots = [];

/** The ids of a collection of several folders are absolute paths. They are shown from each folder's short name. */
export function nameRoots(named) {
  roots = named;
}

/** An id, or a sentence that holds ids, for a person to read. */
export function nameOf(id) {
  if (typeof id === "number") return `#${id}`;
  return spelled(
    roots.reduce((text, { path, name }) => text.replaceAll(`${path}/`, () => `${name}/`), id),
    "\\x",
    String,
  );
}

/** The values of a list are joined by commas, and those of a set repeat the argument. */
export function address(path, values = {}) {
  const given = Object.entries({ ...values, token }).filter(([, value]) => value !== null && value !== undefined);
  const pairs = given.flatMap(([name, value]) =>
    (value instanceof Set ? [...value] : [value]).map((each) => [name, each]),
  );
  return `api/${path}?${pairs.map(([name, value]) => `${name}=${spelled(value, "%", encodeURIComponent)}`).join("&")}`;
}

export async function send(method, path, values, options = {}) {
  let response;
  try {
    response = await fetch(address(path, values), { method, ...options });
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new Error("The server does not answer. Start `lookalike serve` again, then try once more.");
  }
  if (response.ok) return response;
  const failure = { error: "the server failed; its terminal has the details" };
  const { error } = await response.json().catch(() => failure);
  throw Object.assign(new Error(`${error[0].toUpperCase()}${error.slice(1)}`), { status: response.status });
}

export const get = async (path, values, options) => (await send("GET", path, values, options)).json();
export const post = async (path, values, options) => (await send("POST", path, values, options)).json();

/** A function whose every call gives a new signal and aborts the one before, so a late answer never shows. */
export function latestOnly() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}
