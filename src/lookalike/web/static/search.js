// The Search tab: the collection by pages, the hits of one or two methods, and their explanations.

import { get, latestOnly, nameOf, post, send } from "./api.js";
import { $, card, counted, element, showBlob } from "./dom.js";
import { gallery } from "./gallery.js";
import { chooseImage, offerDrawing, onQuery, query } from "./query.js";

const [FIRST_HITS, MOST_HITS] = [12, 1000];
// Arrow keys pass through a list's options, and a method's first use can mean long indexing or a download.
const SETTLE_MILLISECONDS = 700;
const [nextSearch, nextExplanation] = [latestOnly(), latestOnly()];
const selects = [$("#method"), $("#second-method")];
const showGallery = gallery("", "Search with this image", chooseImage);

async function explain(asked, method, hit) {
  $("#explanation-title").textContent = `Why ${nameOf(hit.id)}?`;
  $("#evidence").replaceChildren("Comparing…");
  $("#search-hit").onclick = () => {
    $("#explanation").close();
    chooseImage(hit.id);
  };
  $("#explanation").showModal();
  const values = { id: asked.id, region: asked.region, hit: hit.id, method };
  const signal = nextExplanation();
  try {
    const image = element("img", { alt: "The query and the hit side by side, with what they have in common marked" });
    image.onload = () => URL.revokeObjectURL(image.src);
    showBlob(image, await (await send("POST", "explain", values, { body: asked.body, signal })).blob());
    $("#evidence").replaceChildren(image);
  } catch (error) {
    if (!signal.aborted) $("#evidence").replaceChildren(error.message);
  }
}

function hitCard(asked, method, hit, place) {
  const lines = [`score ${hit.score?.toLocaleString("en", { maximumSignificantDigits: 4 }) ?? "∞"}`];
  if (hit.id === asked.id && !asked.region) lines.push("the query itself");
  else if (hit.inliers) lines.push(counted(hit.inliers, "detail") + (hit.mirrored ? ", mirrored" : " match"));
  const onclick = () => explain(asked, method, hit);
  return card(hit.id, { badge: place + 1, lines, outline: hit.outline, title: "See why it was found", onclick });
}

function hitsHeading(found) {
  const title = element("h2", {}, `Most alike by ${found.method}`);
  const remark = `${found.lower_is_better ? "Lower" : "Higher"} is closer. Click a hit to see why.`;
  return element(
    "div",
    { className: "heading" },
    element("div", {}, title, element("p", { className: "muted" }, remark)),
  );
}

async function fillColumn(column, method, k, signal) {
  const asked = query;
  column.ariaBusy = "true";
  try {
    const found = await post("search", { id: asked.id, region: asked.region, method, k }, { body: asked.body, signal });
    const cards = found.hits.map((hit, place) => hitCard(asked, method, hit, place));
    const nothing = "Nothing is like it by this method. Try another method, or a larger region.";
    const hits = cards.length ? element("div", { className: "grid" }, ...cards) : element("p", {}, nothing);
    column.replaceChildren(hitsHeading(found), hits);
    if (cards.length === k && k < MOST_HITS) {
      const onclick = () => fillColumn(column, method, Math.min(MOST_HITS, 3 * k), signal);
      column.append(element("button", { onclick }, "More hits"));
    }
  } catch (error) {
    if (signal.aborted) return;
    column.replaceChildren(element("p", { className: "note alarm", role: "alert" }, `${method}: ${error.message}`));
  }
  column.ariaBusy = "false";
}

function search() {
  const signal = nextSearch();
  const methods = query ? selects.map((select) => select.value).filter(Boolean) : [];
  // The columns stay, with their old hits dimmed, so that the page does not jump.
  const columns = methods.map(
    (_, at) => $("#results").children[at] ?? element("section", { className: "panel" }, "Searching…"),
  );
  $("#results").replaceChildren(...columns);
  methods.forEach((method, at) => fillColumn(columns[at], method, FIRST_HITS, signal));
}

function describe(select) {
  select.nextElementSibling.textContent = select.selectedOptions[0].title;
}

function listMethods(methods, chosen) {
  if (!methods.some(({ name }) => name === chosen))
    methods.unshift({ name: chosen, summary: "as given to the server" });
  for (const select of selects) {
    select.append(
      ...methods.map(({ name, summary }) =>
        element("option", { value: name, title: summary.replaceAll("`", "") }, name),
      ),
    );
  }
  selects[0].value = chosen;
  describe(selects[0]);
}

export async function load(status) {
  offerDrawing(status.paper);
  const [methods] = await Promise.all([get("methods"), showGallery(status.images)]);
  if (!selects[0].length) listMethods(methods, status.method);
  search();
}

let settling;
for (const select of selects) {
  select.onchange = () => {
    describe(select);
    clearTimeout(settling);
    settling = setTimeout(search, SETTLE_MILLISECONDS);
  };
}
onQuery(search);
$("#close-explanation").onclick = () => $("#explanation").close();
