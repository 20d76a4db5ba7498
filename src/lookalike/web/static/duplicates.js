// The Duplicates tab: the totals, the action for all that is spare, and the choice of what to list.

import { address, nameOf } from "./api.js";
import "./decided.js";
import { $, counted, element, shortcut, weight } from "./dom.js";
import "./groups.js";
import { keysLeft, listsGroups, moveSpare, onChange, planSpare, refresh, setFilter, state, undo } from "./review.js";

// Decisions may also come from the command line or another tab.
const POLL_MILLISECONDS = 2000;
const NOTHING = { review: "Nothing is left to review.", spare: "No file is spare.", all: "" };
const notices = [$("#notice"), $("#comparison-notice")];
let drawnOverview = null;

function drawTotals({ totals, why_not_move }) {
  $("#spare-total").textContent = totals.spare
    ? `${counted(totals.spare, "spare file")}, ${weight(totals.spare_bytes)}`
    : "No spare files";
  $("#spare-remark").textContent = totals.spare
    ? "These can go with nothing lost."
    : "No file can go without a look from you.";
  $("#move-spare").hidden = !totals.spare;
  $("#move-spare").disabled = Boolean(why_not_move);
  $("#review-total").textContent = totals.review
    ? `${counted(totals.review, "image")} to review, ${weight(totals.review_bytes)}`
    : "Nothing to review";
  $("#review-remark").textContent = totals.review
    ? "Each has something of its own, so it stays unless you set it aside."
    : "No crops, edits or other variants wait for a decision.";
  $("#why-not-move").hidden = !why_not_move;
  $("#why-not-move").textContent = why_not_move;
  $("#duplicates").classList.toggle("cannot-move", Boolean(why_not_move));
  const counts = {
    review: totals.review_groups,
    spare: totals.spare_groups,
    all: totals.groups,
    aside: totals.aside,
    dismissed: totals.dismissed,
  };
  for (const button of $("#lists").children)
    button.lastElementChild.textContent = counts[button.value].toLocaleString("en");
}

function drawOptions(select, counts, all, label) {
  const chosen = state.filter[select.id];
  const entries = Object.entries({ ...(chosen && { [chosen]: 0 }), ...counts });
  const options = entries.map(([value, count]) =>
    element("option", { value }, `${label(value)} (${count.toLocaleString("en")})`),
  );
  select.replaceChildren(element("option", { value: "" }, all), ...options);
  select.value = chosen;
}

function summary({ overview, failure }) {
  if (!overview) return failure ? "The search for copies failed." : "Looking for copies…";
  const { groups } = overview.totals;
  return groups
    ? `${counted(groups, "group")}, those that take the most space first.`
    : "No duplicates: every image is the only one of its kind.";
}

function drawListEnd() {
  const { overview, failure, filter, groups } = state;
  const left = keysLeft().length;
  const isEmpty = overview && listsGroups() && !groups.size && !left;
  const nothing = filter.kind || filter.folder ? "No group passes these filters." : NOTHING[filter.list];
  $("#list-end span").textContent = failure?.message ?? (isEmpty ? nothing : "");
  $("#more-groups").hidden = !left && !failure;
  $("#more-groups").textContent = failure ? "Try again" : `Show more groups (${left.toLocaleString("en")} left)`;
}

function draw() {
  const { overview, filter } = state;
  $("#duplicates-summary").textContent = summary(state);
  $("#export-duplicates").href = address("duplicates.csv", { similar: filter.similar });
  $("#export-duplicates").hidden = !overview?.totals.groups;
  for (const button of $("#lists").children) button.ariaPressed = String(button.value === filter.list);
  $("#filters").hidden = !listsGroups();
  $("#keys").hidden = !state.groups.size;
  for (const notice of notices) {
    notice.hidden = !state.notice;
    notice.firstElementChild.textContent = state.notice;
    notice.lastElementChild.hidden = !state.history.length;
  }
  drawListEnd();
  if (!overview || overview === drawnOverview) return;
  drawnOverview = overview;
  $("#totals").hidden = $("#choices").hidden = false;
  drawTotals(overview);
  drawOptions($("#kind"), overview.kinds, "any", String);
  drawOptions($("#folder"), overview.folders, "any", (folder) => nameOf(`${folder}/`).slice(0, -1));
}

async function whileDisabled(button, work) {
  button.disabled = true;
  try {
    return await work();
  } finally {
    button.disabled = false;
  }
}

async function confirmMove() {
  const plan = await whileDisabled($("#move-spare"), planSpare);
  if (!plan.count) return;
  const lines = plan.files.map(({ id, keep }) => `${nameOf(id)} (${nameOf(keep)} stays)`);
  if (plan.count > lines.length)
    lines.push(`and ${counted(plan.count - lines.length, "more file")}, which the exported list has`);
  $("#confirmation-title").textContent = `Set aside ${counted(plan.count, "spare file")} of ${weight(plan.bytes)}?`;
  $("#holding-folders").replaceChildren(...plan.folders.map((folder) => element("li", {}, folder)));
  $("#planned").replaceChildren(...lines.map((line) => element("li", {}, line)));
  $("#confirm-move").textContent = `Set aside ${counted(plan.count, "file")}`;
  $("#confirm-move").onclick = () => {
    $("#confirmation").close();
    return whileDisabled($("#move-spare"), () => moveSpare(plan));
  };
  $("#confirmation").showModal();
}

async function poll() {
  if (state.overview && !document.hidden && $("#duplicates").checkVisibility()) await refresh();
  setTimeout(poll, POLL_MILLISECONDS);
}

export const load = refresh;

onChange(draw);
$("#similar").checked = false;
$("#similar").onchange = ({ target }) => setFilter({ similar: target.checked, list: null, kind: "" });
for (const button of $("#lists").children) button.onclick = () => setFilter({ list: button.value });
for (const select of [$("#kind"), $("#folder")]) {
  // After a choice with the mouse, the arrow keys are for the groups again.
  let isByMouse = false;
  select.onpointerdown = select.onkeydown = ({ type }) => (isByMouse = type === "pointerdown");
  select.onchange = () => {
    if (isByMouse) select.blur();
    setFilter({ [select.id]: select.value });
  };
}
for (const notice of notices) notice.lastElementChild.onclick = undo;
$("#move-spare").onclick = confirmMove;
$("#cancel-move").onclick = () => $("#confirmation").close();
addEventListener("keydown", (event) => {
  if (shortcut(event) === "u" && !event.repeat && $("#duplicates").checkVisibility() && !$("dialog[open]")) undo();
});
draw();
poll();
