// Every page works without this script. It adds local times, and follows a request as it changes.

for (const time of document.querySelectorAll("time.local")) {
  time.textContent = new Date(time.dateTime).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" });
}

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
        // Not reload(), which would send a refused form again.
        if (changed && !submitted) return location.replace(path);
      } catch {
        // The server may be restarting.
      }
    }
    setTimeout(poll, 1000);
  };
  setTimeout(poll, 300);
}
