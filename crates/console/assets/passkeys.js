
// Shows the passkey prompts that a form needs, and then sends it. `passkeys.rs` has the server's half.

/** Less than a statement lasts. */
const RESUME_MILLISECONDS = 300_000;
/** For each form, how far its prompts have got. */
const ceremonies = new WeakMap();
let readyForm = null;

const toBytes = (text) => Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (it) => it.charCodeAt(0));
const toText = (bytes) => btoa(String.fromCharCode(...new Uint8Array(bytes))).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
const withBytes = (descriptors) => descriptors.map((it) => ({ ...it, id: toBytes(it.id) }));

function tell(form, words, isTrouble) {
  form.querySelector(".prompting")?.remove();
  const note = Object.assign(document.createElement("p"), { className: "notice prompting", textContent: words });
  note.setAttribute("role", isTrouble ? "alert" : "status");
  note.classList.toggle("warn", isTrouble);
  // Below the buttons, so that they stay where they are.
  form.append(note);
  note.scrollIntoView({ block: "nearest" });
}

/** Any answer but prompts, such as the sign-in page, is for the form itself to get. */
async function fetchPrompts(form, { fields, created }) {
  const body = new URLSearchParams(fields);
  if (created) body.set("passkey", JSON.stringify({ created, signed: [] }));
  const request = { method: "POST", body, headers: { "Govledger-Prompts": "yes" }, signal: AbortSignal.timeout(20_000) };
  const response = await fetch(form.getAttribute("action"), request).catch(() => {
    throw new DOMException("", "NetworkError");
  });
  return response.json().catch(() => ({ sign: [] }));
}

async function createPasskey(options) {
  const user = { ...options.user, id: toBytes(options.user.id) };
  const publicKey = { ...options, user, challenge: toBytes(options.challenge), excludeCredentials: withBytes(options.excludeCredentials) };
  const { id, response } = await navigator.credentials.create({ publicKey });
  const key = response.getPublicKey?.();
  if (!key) throw new DOMException("", "NotSupportedError");
  return { credential_id: id, public_key: toText(key), rp_id: options.rp.id };
}

async function signStatement({ purpose, statement, options }) {
  const publicKey = { ...options, challenge: toBytes(options.challenge), allowCredentials: withBytes(options.allowCredentials) };
  const { id, response } = await navigator.credentials.get({ publicKey });
  const assertion = {
    authenticator_data: toText(response.authenticatorData),
    client_data_json: toText(response.clientDataJSON),
    signature: toText(response.signature),
  };
  return { purpose, statement, credential_id: id, user_handle: response.userHandle && toText(response.userHandle), assertion };
}

// Safari may refuse a prompt that no tap has led to directly. So a ceremony that stopped goes on where it was, and there
// its prompt is the first thing that the next tap does.
async function perform(form, ceremony) {
  ceremony.prompts ??= await fetchPrompts(form, ceremony);
  if (!window.PublicKeyCredential && (ceremony.prompts.create || ceremony.prompts.sign.length)) {
    throw new DOMException("", "NotSupportedError");
  }
  if (ceremony.prompts.create) {
    ceremony.created = await createPasskey(ceremony.prompts.create);
    ceremony.prompts = null;
    ceremony.prompts = await fetchPrompts(form, ceremony);
  }
  const { prompts: { sign }, signed } = ceremony;
  const made = ceremony.created ? 1 : 0;
  while (signed.length < sign.length) {
    if (made + sign.length > 1) tell(form, `Step ${made + signed.length + 1} of ${made + sign.length}: confirm on your device.`, false);
    signed.push(await signStatement(sign[signed.length]));
  }
}

function troubleWith(error, { created, signed }, button) {
  const again = `Press “${button}” to ${created || signed.length ? "go on" : "try again"}.`;
  if (error.name === "InvalidStateError") return "This device has a passkey of yours already. Use that one, or make the new one on another device.";
  if (error.name === "NotSupportedError") return "This browser cannot use passkeys. Open this page in a recent Safari, Chrome, Edge or Firefox, and not inside another app.";
  if (error.name === "SecurityError") return "The browser allows no passkeys at this address. Tell whoever runs this server.";
  if (error.name === "NetworkError") return `The server does not answer, so nothing has changed. ${again}`;
  return `Your device has not confirmed this, so nothing has changed. ${again}`;
}

addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (!form.hasAttribute("data-passkey") || form === readyForm) return;
  event.preventDefault();
  event.stopPropagation();
  if (form.hasAttribute("aria-busy")) return;
  form.setAttribute("aria-busy", "true");
  form.querySelector("[name=passkey]")?.remove();
  const fields = new URLSearchParams(new FormData(form, submitter)).toString();
  const earlier = ceremonies.get(form);
  const goesOn = earlier?.fields === fields && Date.now() - earlier.begunAt < RESUME_MILLISECONDS;
  // A passkey that has been made is never made again.
  const ceremony = goesOn ? earlier : { fields, begunAt: Date.now(), created: earlier?.created, signed: [] };
  ceremonies.set(form, ceremony);
  try {
    await perform(form, ceremony);
  } catch (error) {
    if (!ceremony.prompts?.has_alternative) {
      form.removeAttribute("aria-busy");
      return tell(form, troubleWith(error, ceremony, submitter?.textContent || form.querySelector(".buttons button").textContent), true);
    }
  }
  const { created, signed } = ceremony;
  if (created || signed.length) {
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "passkey", value: JSON.stringify({ created, signed }) }));
  }
  // A form cannot be sent while its own submit event is still under way.
  await pause(0);
  readyForm = form;
  form.requestSubmit(submitter);
  readyForm = null;
  setTimeout(() => form.removeAttribute("aria-busy"), 3000);
}, true);

// An invitation's token stays in the address, so that the page can be reloaded, or opened in another browser.
if (location.pathname === "/console/invitation") {
  const form = document.getElementById("invitation");
  if (form && location.hash) {
    form.hidden = true;
    form.elements.secret.value = location.hash.slice(1);
    form.setAttribute("action", location.pathname + location.hash);
    form.submit();
  }
  addEventListener("hashchange", () => location.replace(`${location.pathname}?${Date.now()}${location.hash}`));
}
