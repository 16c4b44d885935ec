// Review together and a batch's page work without this script. It adds Select all, Select none and the counts,
// and opens an item of a batch in its row.

const picked = document.getElementById("picked");
const boxes = [...document.getElementsByName("pick")];
const figure = (count) => count.toLocaleString("en");

function showCount() {
  const count = boxes.filter((box) => box.checked).length;
  picked.textContent = `${figure(count)} of ${figure(boxes.length)} selected.`;
  for (const label of document.querySelectorAll(".both-counts")) label.textContent = `${figure(count)}, deny ${figure(boxes.length - count)}`;
  for (const label of document.querySelectorAll(".picked-count")) label.textContent = count || "";
}

function tick(wanted) {
  for (const box of boxes) box.checked = wanted(box);
  showCount();
}

const clear = () => tick(() => false);

// showItem puts the content of an item's own page into its opened row. If that fails, the row still has the link.
async function showItem({ target }) {
  const link = target.open && target.closest(".requests > tbody")?.querySelector("[data-fetch]");
  if (!link) return;
  delete link.dataset.fetch;
  const page = parsePage(await (await fetch(link.href)).text());
  for (const part of page.querySelectorAll("[data-live]")) delete part.dataset.live; // or page.js would redraw it
  link.parentElement.before(...page.querySelectorAll(".request > .content > :not(.status, h1, .byline, .records)"));
}

addEventListener("toggle", showItem, { capture: true });
addEventListener("change", showCount);
// Back can bring the page out of the browser's cache, with its ticks.
addEventListener("pageshow", ({ persisted }) => (persisted ? clear() : showCount()));
document.getElementById("pick-none").addEventListener("click", clear);
document.getElementById("pick-routine")?.addEventListener("click", () => tick((box) => box.checked || "routine" in box.dataset));
document.getElementById("pick-buttons").hidden = boxes.length === 0;
