
// Keeps the page up to date. `live.rs` has the server's half.

const FRAME = "/console/frame";
const CONTROLS = "a, button, summary, input, select, textarea, label";
const FIELDS = "input:not([type=hidden]), select, textarea";
const page = document.body.dataset;
const plainTitle = document.title.replace(page.waiting > 0 ? /^\(\d+\) / : "", "");
const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));
const regionsOf = (root) => new Map([...root.querySelectorAll("[data-live]")].map((it) => [it.dataset.live, it]));
// Each form is made with a new `once`, which is no change.
const sourceOf = (region) => region.innerHTML.replace(/name="once" value="[^"]*"/g, "");

/** What the server sent for each region that is shown, and newer regions that could not be shown yet. */
const sources = new Map([...regionsOf(document)].map(([name, region]) => [name, sourceOf(region)]));
const waiting = new Map();
let pointer = null;
let isPressed = false;
let trouble = "";

function isEdited(field) {
  if (field.options) return field.selectedIndex !== Math.max(0, [...field.options].findIndex((it) => it.defaultSelected));
  return field.type === "checkbox" ? field.checked !== field.defaultChecked : field.value !== field.defaultValue;
}

function isInUse(region) {
  if (region.querySelector("form[aria-busy]")) return true;
  const selection = getSelection();
  if (!selection.isCollapsed && selection.containsNode(region, true)) return true;
  return [...region.querySelectorAll(FIELDS)].some((it) => it === document.activeElement || isEdited(it));
}

/** The same for a control and its counterpart in a newer region: a link by its target, the rest by words and item. */
function identity(control) {
  const item = control.closest("details, form")?.querySelector("[name=item]")?.value;
  return control.href ?? `${control.tagName} ${control.textContent} ${control.name} ${item}`;
}

function underPointer() {
  const control = pointer && document.elementFromPoint(pointer.x, pointer.y)?.closest(CONTROLS);
  return control && { isLink: control.matches("a:not(.button)"), identity: identity(control) };
}

/** Shows a newer region, unless that would take a control from under the pointer, or put a button there. */
function replace(region, newer) {
  const counterpart = (old) => [...newer.querySelectorAll(CONTROLS)].find((it) => identity(it) === identity(old));
  for (const summary of region.querySelectorAll("details[open] > summary")) counterpart(summary)?.parentNode.setAttribute("open", "");
  const [before, focus] = [underPointer(), region.contains(document.activeElement) && document.activeElement];
  region.replaceWith(newer);
  const after = underPointer();
  const isSafe = before ? before.identity === after?.identity : !after || after.isLink;
  if (!isSafe) newer.replaceWith(region);
  if (focus) (isSafe ? counterpart(focus) : focus)?.focus({ preventScroll: true });
  return isSafe;
}

function showWaiting() {
  for (const [name, { newer, source }] of isPressed ? [] : waiting) {
    const region = regionsOf(document).get(name);
    if (isInUse(region) || !replace(region, newer)) continue;
    sources.set(name, source);
    waiting.delete(name);
  }
  const isHeld = [...waiting.values()].some((it) => it.isNews) && !isPressed;
  const status = trouble || (isHeld ? "Something here has changed. It shows once you move on, or reload." : "");
  const line = document.getElementById("live-status");
  if (line.textContent !== status) line.textContent = status;
}

/** Takes what is new in a page that was fetched again. Returns whether to go on following. */
function take(fetched, isSeen) {
  const { person, after, waiting: count } = fetched.body.dataset;
  if (person !== page.person) {
    trouble = person ? "Someone else has signed in here. Reload this page." : "You are signed out, so this page is out of date.";
    return false;
  }
  const regions = regionsOf(fetched);
  trouble = "";
  for (const [name, shown] of sources) {
    const newer = regions.get(name);
    if (!newer && isSeen && page.follow !== FRAME) trouble = "This page is out of date. Reload it.";
    if (!newer) continue;
    const source = sourceOf(newer);
    // That "2 minutes ago" has become "3 minutes ago" is not worth telling.
    const timeless = (markup) => markup.replace(/<time.*?<\/time>/g, "");
    localize(newer);
    if (source === shown) waiting.delete(name);
    else waiting.set(name, { newer: document.adoptNode(newer), source, isNews: timeless(source) !== timeless(shown) });
  }
  if (isSeen) page.after = after;
  document.title = (count > 0 ? `(${count}) ` : "") + plainTitle;
  return true;
}

// A browser has only six connections to a server, so only a tab that can be seen holds one open. The others ask now and
// then, for the count in their title.
async function follow() {
  let request;
  let wake;
  document.addEventListener("visibilitychange", () => [request.abort(), wake?.()]);
  for (let goesOn = true, failures = 0; goesOn; ) {
    const isSeen = !document.hidden;
    const headers = isSeen && !failures ? { "Govledger-After": page.after } : {};
    if ("calls" in page) headers["Govledger-Calls"] = "yes";
    request = new AbortController();
    try {
      const signal = AbortSignal.any([request.signal, AbortSignal.timeout(40_000)]);
      // Through the cache, a reload of the page would wait behind this request for the same address.
      const response = await fetch(isSeen ? page.follow : FRAME, { headers, signal, cache: "no-store" });
      if (response.status >= 429) throw new Error(response.statusText);
      goesOn = take(new DOMParser().parseFromString(await response.text(), "text/html"), isSeen);
      failures = 0;
    } catch {
      if (request.signal.aborted) continue;
      // Leaving the page fails a request too, so one failure is not told.
      if (++failures > 1) trouble = "The server does not answer, so this page may be out of date.";
    }
    showWaiting();
    await Promise.race([pause(isSeen && failures < 3 ? 1000 : 4000), new Promise((resume) => (wake = resume))]);
  }
}

localize(document);
if (page.follow) {
  const track = (event) => {
    pointer = event.pointerType === "touch" ? null : { x: event.clientX, y: event.clientY };
    isPressed = event.buttons > 0;
  };
  for (const type of ["pointerover", "pointermove", "pointerdown", "pointerup", "pointercancel"]) addEventListener(type, track, true);
  document.documentElement.addEventListener("pointerleave", () => ([pointer, isPressed] = [null, false]));
  setInterval(() => waiting.size && showWaiting(), 500);
  follow();
}
