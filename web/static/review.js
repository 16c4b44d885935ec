// Review together works without this script. It adds Select all, Select none and the counts.

const picked = document.getElementById("picked");
const boxes = [...document.getElementsByName("pick")];

function showCount() {
  const count = boxes.filter((box) => box.checked).length;
  picked.textContent = `${count} of ${boxes.length} selected.`;
  for (const label of document.querySelectorAll(".picked-count")) label.textContent = count || "";
}

function tick(wanted) {
  for (const box of boxes) box.checked = wanted(box);
  showCount();
}

const clear = () => tick(() => false);

addEventListener("change", showCount);
// Back can bring the page out of the browser's cache, with its ticks.
addEventListener("pageshow", ({ persisted }) => (persisted ? clear() : showCount()));
document.getElementById("pick-none").addEventListener("click", clear);
document.getElementById("pick-routine")?.addEventListener("click", () => tick((box) => box.checked || "routine" in box.dataset));
document.getElementById("pick-buttons").hidden = false;
