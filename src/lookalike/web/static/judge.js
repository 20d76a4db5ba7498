// The Judge tab: votes on pairs, and the order that they give.

import { address, get, post } from "./api.js";
import { $, card, clearError, counted, shortcut } from "./dom.js";

const SHOWN_RANKS = 120;
const KEYS = { ArrowLeft: "left", ArrowRight: "right", t: "tie", s: "skip", u: "undo" };
const history = [];
let pair = null;
let isWaiting = false;
let [isOrdering, isOrderStale] = [false, false];

async function drawOrder() {
  const { ranking, total, notes } = await get("consensus", { count: SHOWN_RANKS });
  const extent = total > ranking.length ? `The best ${ranking.length} of ${counted(total, "image")}.` : "Best first.";
  $("#consensus").hidden = !total;
  $("#consensus-notes").textContent = [extent, ...notes].join(" ");
  $("#order").replaceChildren(...ranking.map(({ id, rank }) => card(id, { badge: rank })));
}

// One request at a time, however fast the votes come.
async function showOrder() {
  isOrderStale = true;
  if (isOrdering) return;
  isOrdering = true;
  try {
    while (isOrderStale) {
      isOrderStale = false;
      await drawOrder();
    }
  } finally {
    isOrdering = false;
  }
}

async function show(state) {
  pair = state.pair;
  const hint = pair
    ? "Click the better image, or use the keys."
    : "Judging needs two images. Add some, then press Rescan.";
  const cards = (pair ?? []).map((id, side) =>
    card(id, { side: 1024, title: "This one is better", onclick: () => vote(side) }),
  );
  const focused = [...$("#pair").children].findIndex((figure) => figure.contains(document.activeElement));
  $("#pair").replaceChildren(...cards);
  cards[focused]?.querySelector("button").focus();
  $("#ballot").hidden = !pair;
  $("#undo").disabled = !history.length;
  $("#judge-summary").textContent = `${hint} ${counted(state.votes, "vote")} so far.`;
  $("#votes-file").textContent = state.file;
  showOrder();
  // Nobody can judge images that have not appeared yet.
  const images = [...document.querySelectorAll("#pair img")];
  await Promise.allSettled(images.map((image) => Object.assign(image, { loading: "eager" }).decode()));
}

// A second press while the first is under way would be a vote on a pair that the judge has not seen.
async function act(action) {
  if (isWaiting) return;
  isWaiting = true;
  $("#pair").ariaBusy = "true";
  try {
    await show(await action());
  } finally {
    isWaiting = false;
    $("#pair").ariaBusy = "false";
  }
}

function vote(side, tie = false) {
  return act(async () => {
    clearError();
    const cast = { winner: pair[side], loser: pair[1 - side], tie, judge: $("#judge-name").value.trim() || "me" };
    const state = await post("vote", cast);
    history.push({ cast, pair });
    return state;
  });
}

async function undo() {
  const state = await post("vote", { ...history.at(-1).cast, undo: true });
  return { ...state, pair: history.pop().pair };
}

export const load = () => act(() => get("pair"));

$("#left").onclick = () => vote(0);
$("#right").onclick = () => vote(1);
$("#tie").onclick = () => vote(0, true);
$("#skip").onclick = () => act(() => post("skip", { first: pair[0], second: pair[1] }));
$("#undo").onclick = () => act(undo);
$("#export-votes").href = address("votes.csv");
$("#judge-name").value = localStorage.getItem("judge") ?? "me";
$("#judge-name").onchange = ({ target }) => {
  localStorage.setItem("judge", target.value);
  target.blur();
};
addEventListener("keydown", (event) => {
  const button = KEYS[shortcut(event)];
  if (!button || event.repeat || !$("#ballot").checkVisibility()) return;
  event.preventDefault();
  $(`#${button}`).click();
});
