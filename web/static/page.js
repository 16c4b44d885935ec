// Every page works without this script. It adds local times, and follows a request or the inbox as it changes.

for (const time of document.querySelectorAll("time.local")) {
  time.textContent = new Date(time.dateTime).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" });
}

// The log's days are the reader's, unless the address has already said whose they are.
const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
for (const field of document.querySelectorAll("[name=tz]:not([data-fixed])")) {
  field.value = document.getElementById("zone").textContent = timeZone;
}
for (const link of document.querySelectorAll('a[href="/log/overview"]')) link.search = new URLSearchParams({ tz: timeZone });
// Empty fields would only lengthen an address that people pass on.
document.querySelector("form.search")?.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
  if (!formData.has("from") && !formData.has("to")) formData.delete("tz");
});

const follow = document.getElementById("follow");
if (follow) {
  const { path, version } = follow.dataset;
  // Loading the page anew would abort a decision that is on its way.
  let submitted = false;
  addEventListener("submit", () => (submitted = true));
  addEventListener("pageshow", () => (submitted = false));

  const poll = async () => {
    if (!document.hidden) {
      try {
        const reply = await fetch(`${path}/version`);
        const changed = reply.ok && (await reply.text()) !== version;
        if (changed && !submitted) {
          // A reason that is being typed, or an open passkey prompt, would be lost.
          const busy = document.getElementById("reason")?.value || document.querySelector("[aria-busy=true]");
          // Not reload(), which would send a refused form again.
          if (!busy) return location.replace(path);
          document.getElementById("changed").hidden = false;
        }
      } catch {
        // The server may be restarting.
      }
    }
    setTimeout(poll, 1000);
  };
  setTimeout(poll, 300);
}

if (document.getElementById("inbox")) {
  const poll = async () => {
    try {
      const shown = document.getElementById("inbox");
      // Redrawing would take away a filter that is being chosen.
      if (!document.hidden && !document.activeElement.closest("form")) {
        const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
        const inbox = page.getElementById("inbox");
        if (inbox && inbox.dataset.version !== shown.dataset.version) {
          const focused = document.activeElement.getAttribute("href");
          shown.replaceWith(inbox);
          for (const part of ["nav", "#stops"]) document.querySelector(part).replaceWith(page.querySelector(part));
          [...document.links].find((link) => link.getAttribute("href") === focused)?.focus();
        }
      }
    } catch {
      // The server may be restarting.
    }
    setTimeout(poll, 2000);
  };
  setTimeout(poll, 2000);
}

const picked = document.getElementById("picked");
if (picked) {
  const count = () => {
    const boxes = [...document.getElementsByName("pick")];
    picked.textContent = `${boxes.filter((box) => box.checked).length} of ${boxes.length} selected.`;
  };
  addEventListener("change", count);
  addEventListener("pageshow", count);
}
