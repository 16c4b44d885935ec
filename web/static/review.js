// Review together works without this script. It adds Select all, Select none and the count.

const picked = document.getElementById("picked");
if (picked) {
  const boxes = [...document.getElementsByName("pick")];
  const count = () => (picked.textContent = `${boxes.filter((box) => box.checked).length} of ${boxes.length} selected.`);
  const tick = (wanted) => {
    for (const box of boxes) box.checked = wanted(box);
    count();
  };
  const clear = () => tick(() => false);
  addEventListener("change", count);
  // Back can bring the page out of the browser's cache, with its ticks.
  addEventListener("pageshow", ({ persisted }) => (persisted ? clear() : count()));
  document.getElementById("pick-none").addEventListener("click", clear);
  document.getElementById("pick-routine")?.addEventListener("click", () => tick((box) => box.checked || "routine" in box.dataset));
  document.getElementById("pick-buttons").hidden = false;
}
