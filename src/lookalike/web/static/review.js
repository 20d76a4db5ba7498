// The state of the Duplicates tab, kept in step with the server, and the decisions that change it. Nothing is drawn here.

import { address, get, nameOf, post } from "./api.js";
import { counted, partsOf, weight } from "./dom.js";

const PAGE = 20;
const UNCHANGED = Symbol();
// Of one group: those that are shown at first, at most, and that one request may move.
export const [FIRST_IMAGES, MOST_IMAGES, MOST_AT_ONCE] = [50, 1000, 100];

export const state = {
  /** `list` is null until the totals say which one is worth showing. */
  filter: { similar: false, list: null, kind: "", folder: "" },
  /** The server's last word: totals, kinds, folders, and the `keys` of all groups that pass the filter, in order. */
  overview: null,
  /** By key, in the order in which they were loaded. A group stays here after it has been settled. */
  groups: new Map(),
  /** The ids of the images whose decision is on its way. */
  busy: new Set(),
  /** Of `{ text, undo }`, the latest last. */
  history: [],
  notice: "",
  failure: null,
};

const listeners = [];
export const onChange = (listener) => listeners.push(listener);
const changed = () => listeners.forEach((listener) => listener());

export const listsGroups = () => ["review", "spare", "all"].includes(state.filter.list);
/** Whether the image is one of those that the list is about. */
export const isListed = (image) =>
  [image.kind, ""].includes(state.filter.kind) && image.state === (state.filter.list === "spare" ? "spare" : "review");
export const isPresent = (image) => !["aside", "dismissed"].includes(image.state);
/** Groups are asked for by key and never by position, so none is skipped, whatever has changed. */
export const keysLeft = () =>
  (listsGroups() ? state.overview?.keys.filter((key) => !state.groups.has(key)) : null) ?? [];

// Reads take turns, and a new filter abandons those that are left of the old one.
let [reading, controller] = [Promise.resolve(), new AbortController()];

/** `step` gives `UNCHANGED` if there is nothing to draw, so that a poll never disturbs an open list or a selection. */
function read(step) {
  const { signal } = controller;
  reading = reading.then(async () => {
    try {
      if (signal.aborted || (await step(signal)) === UNCHANGED) return;
    } catch (error) {
      if (!signal.aborted) state.failure = error;
    }
    changed();
  });
  return reading;
}

async function fetchGroups(keys, signal, images = FIRST_IMAGES) {
  for (let start = 0; start < keys.length; start += PAGE) {
    const values = { similar: state.filter.similar, key: new Set(keys.slice(start, start + PAGE)), images };
    const { edition, groups } = await get("review/groups", values, { signal });
    if (edition !== state.overview.edition) return fetchOverview(signal);
    for (const group of groups) state.groups.set(group.key, group);
  }
}

async function fetchOverview(signal) {
  const { filter, overview: old } = state;
  // The files are looked at afresh when the tab opens, not at each change of a filter.
  const values = { ...filter, list: listsGroups() ? filter.list : "review", recheck: !filter.list };
  const fresh = await get("review", { ...values, edition: old?.edition, since: old?.version }, { signal });
  if (!fresh.keys) return UNCHANGED;
  if (!filter.list) {
    filter.list = fresh.totals.review_groups ? "review" : "all";
    if (filter.list === "all") return fetchOverview(signal);
  }
  const stale = fresh.changed.filter((key) => state.groups.has(key));
  const isContinued = fresh.edition === old?.edition;
  if (isContinued)
    await fetchGroups(
      stale,
      signal,
      Math.max(FIRST_IMAGES, ...stale.map((key) => state.groups.get(key).images.length)),
    );
  else {
    state.groups.clear();
    state.failure = null;
  }
  const wasComplete = !isContinued || !keysLeft().length;
  state.overview = fresh;
  if (wasComplete) await fetchGroups(keysLeft().slice(0, PAGE), signal);
}

/** Take in what has changed: here, in another tab, or on the command line. */
export const refresh = () => read(fetchOverview);

export const loadMore = () =>
  read(async (signal) => {
    state.failure = null;
    await fetchOverview(signal);
    await fetchGroups(keysLeft().slice(0, PAGE), signal);
  });

export const loadWhole = (group) => read((signal) => fetchGroups([group.key], signal, MOST_IMAGES));

export function setFilter(change) {
  controller.abort();
  controller = new AbortController();
  Object.assign(state.filter, change);
  Object.assign(state, { overview: null, failure: null });
  state.groups.clear();
  changed();
  return refresh();
}

// Decisions take turns too, so the user can go on to the next image without waiting.
let deciding = Promise.resolve();

/** `send` gives `{ text, undo }`. */
function decide(ids, send) {
  ids.forEach((id) => state.busy.add(id));
  changed();
  deciding = deciding.then(async () => {
    try {
      const outcome = await send();
      if (!outcome) return;
      state.notice = outcome.text;
      if (outcome.undo) state.history.push(outcome);
    } catch (error) {
      // Beside the decisions, as the page's own place for errors is hidden behind the comparison.
      state.notice = `That did not work. ${nameOf(error.message)}`;
    } finally {
      await refresh();
      ids.forEach((id) => state.busy.delete(id));
      changed();
    }
  });
  return deciding;
}

export const undo = () =>
  decide([], async () => {
    const last = state.history.at(-1);
    if (!last) return null;
    const outcome = await last.undo().catch((error) => {
      if (error.status === 400) state.history.pop(); // It was taken back in another way.
      throw error;
    });
    state.history.pop();
    return { text: outcome?.text ?? `Undone: ${last.text}` };
  });

const named = (id) => partsOf(id).name;
const send = (path, values) => post(path, { similar: state.filter.similar, ...values });

function troubles({ refused }) {
  return refused.length
    ? ` ${counted(refused.length, "file")} could not be moved. ${nameOf(refused[0].id)}: ${nameOf(refused[0].reason)}`
    : "";
}

async function bringBack(run, id) {
  const moves = await send("restore", { run, id });
  return { text: `Brought back ${counted(moves.count, "file")}.${troubles(moves)}` };
}

function moved(moves, what = counted(moves.count, "file")) {
  if (!moves.count) return { text: `Nothing was moved.${troubles(moves)}` };
  const text = `Set aside ${what} (${weight(moves.bytes)}) in ${moves.folders.join(" and ")}.${troubles(moves)}`;
  return { text, undo: () => bringBack(moves.run) };
}

async function choose(group, image) {
  const [keeper] = group.images;
  await send("keep", { id: image.id });
  const undo = () => send("keep", group.is_chosen ? { id: keeper.id } : { id: image.id, undo: true });
  return { text: `${named(image.id)} is the keeper.`, undo };
}

async function keepOnly(group, image, others) {
  // A chosen keeper is never moved, so that choice is withdrawn first.
  const [keeper] = group.images;
  const overrules = group.is_chosen && image !== keeper;
  if (overrules) await send("keep", { id: keeper.id, undo: true });
  const moves = moved(await send("aside", { keep: image.id, id: new Set(others) }));
  async function undo() {
    const outcome = await moves.undo?.();
    if (overrules) await send("keep", { id: keeper.id });
    return outcome;
  }
  return { text: `Kept ${named(image.id)}. ${moves.text}`, undo: (moves.undo || overrules) && undo };
}

async function dismiss(group, image) {
  const pair = { keep: group.images[0].id, copy: image.id };
  await post("dismiss", pair);
  const twins = image.twins
    ? `, nor ${image.twins === 1 ? "is the file" : `are the ${image.twins} files`} identical to it`
    : "";
  return {
    text: `${named(image.id)} is not a duplicate${twins}.`,
    undo: () => post("dismiss", { ...pair, undo: true }),
  };
}

/** What `moveSpare` would move. */
export async function planSpare() {
  const plan = await get("spare", { similar: state.filter.similar });
  if (!plan.count) state.notice = `No spare file can be moved.${troubles(plan)}`;
  refresh();
  return plan;
}

export const heldPicture = (run, id) => address("aside/thumbnail", { similar: state.filter.similar, run, id });
export const moveSpare = ({ plan }) => decide([], async () => moved(await send("spare", { plan })));
export const restore = (run, id) => decide([id], () => bringBack(run, id));

export const undismiss = (keep, copy) =>
  decide([copy], async () => {
    await post("dismiss", { keep, copy, undo: true });
    return { text: `${named(copy)} is no longer dismissed.` };
  });

/** What can be done with an image now, as `{ label, key, run }`. */
export function actionsOn(group, image) {
  const [keeper] = group.images;
  const mayMove = !state.overview.why_not_move;
  if (image.state === "dismissed") return [{ label: "Undo", run: () => undismiss(keeper.id, image.id) }];
  if (image.state === "aside") return mayMove ? [{ label: "Bring back", run: () => restore(image.run, image.id) }] : [];
  if (group.present < 2) return [];
  const others = group.images.filter((other) => other !== image && isPresent(other)).map((other) => other.id);
  const actions = [];
  const offer = (label, key, ids, act) =>
    actions.push({ label, key, run: () => state.busy.has(image.id) || decide(ids, act) });
  const everyId = group.images.map((each) => each.id);
  if (image !== keeper) offer("Make keeper", "k", everyId, () => choose(group, image));
  // Only images that the user has been shown are moved.
  if (mayMove && others.length <= MOST_AT_ONCE && group.total === group.images.length) {
    offer("Keep only this", "o", everyId, () => keepOnly(group, image, others));
  }
  if (image === keeper) return actions;
  if (mayMove)
    offer("Set aside", "x", [image.id], async () =>
      moved(await send("aside", { keep: keeper.id, id: image.id }), named(image.id)),
    );
  const label = image.twins ? `Not duplicates (all ${image.twins + 1} identical)` : "Not a duplicate";
  offer(label, "d", [image.id], () => dismiss(group, image));
  return actions;
}
