// A button with data-passkey asks the browser for a passkey, and then sends its form with the answer.
// The attribute has the options, or the path to fetch them from.

const bytes = (text) => Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));
const base64url = (buffer) => btoa(String.fromCharCode(...new Uint8Array(buffer))).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");

async function optionsFor(button) {
  const source = button.dataset.passkey;
  if (!source.startsWith("/")) return JSON.parse(source);
  const reply = await fetch(source, { method: "POST", body: new URLSearchParams(new FormData(button.form)) }).catch(() => {
    throw new Error("The server could not be reached. Try again.");
  });
  if (reply.status === 401) return null; // the session has ended
  const body = await reply.json().catch(() => ({}));
  if (!reply.ok) throw new Error(body.error ?? "The server could not finish that. Try again.");
  return body;
}

// Not parseRequestOptionsFromJSON and toJSON, which older browsers and some password managers lack.
async function ask(publicKey) {
  for (const named of [publicKey.user ?? [], publicKey.allowCredentials ?? [], publicKey.excludeCredentials ?? []].flat()) named.id = bytes(named.id);
  publicKey.challenge = bytes(publicKey.challenge);
  const credential = await navigator.credentials[publicKey.user ? "create" : "get"]({ publicKey });
  const response = { transports: credential.response.getTransports?.() };
  for (const part of ["clientDataJSON", "attestationObject", "authenticatorData", "signature", "userHandle"]) {
    if (credential.response[part]) response[part] = base64url(credential.response[part]);
  }
  return JSON.stringify({ id: credential.id, rawId: base64url(credential.rawId), type: credential.type, response });
}

const problems = {
  NotAllowedError: "No passkey was used, so nothing was done. Try again, with a passkey that checks your PIN, fingerprint or face.",
  InvalidStateError: "This device already has a passkey for your account. Use another device or a security key.",
  SecurityError: "Passkeys work only at this server's own address. Open the link that you were given.",
};

addEventListener("click", async (event) => {
  const button = event.target.closest("button[data-passkey]");
  if (!button) return;
  event.preventDefault();
  const { form } = button;
  if (document.querySelector("[aria-busy=true]") || !form.reportValidity()) return;
  document.getElementById("passkey-problem")?.remove();
  button.setAttribute("aria-busy", "true");
  try {
    if (!window.PublicKeyCredential) throw new Error("This browser cannot use passkeys. Open the page in another one.");
    const options = await optionsFor(button);
    // Without a session the form goes unsigned, and leads to the sign-in page, which keeps what was typed.
    form.elements.answer.value = options ? await ask(options) : "";
    form.requestSubmit(button);
  } catch (error) {
    const notice = Object.assign(document.createElement("p"), { id: "passkey-problem", className: "notice", textContent: problems[error.name] ?? error.message });
    notice.setAttribute("role", "alert");
    form.append(notice);
    notice.scrollIntoView({ block: "nearest" });
  } finally {
    button.removeAttribute("aria-busy");
  }
});
