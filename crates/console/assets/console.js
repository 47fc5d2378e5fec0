// Conveniences only. Every page and form works without this script.
"use strict";

// A sign-in link has its secret in the fragment. It leaves the address bar, and is used only on a click.
function takeLink() {
  if (!location.hash) return;
  document.getElementById("secret").value = location.hash;
  document.getElementById("by-token").hidden = true;
  document.getElementById("by-passkey").hidden = true;
  document.getElementById("by-link").hidden = false;
  document.querySelector("#sign-in button").classList.add("primary");
  document.querySelector("#sign-in button").focus();
  history.replaceState(null, "", location.pathname);
}
if (location.pathname === "/console/sign-in") {
  takeLink();
  addEventListener("hashchange", takeLink);
}

// Times are shown in the reader's zone, and so the days that they enter are in that zone too.
const localTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
function localize(root) {
  for (const time of root.querySelectorAll("time")) {
    const local = localTime.format(new Date(time.dateTime));
    if (time.classList.contains("local")) [time.title, time.textContent] = [time.textContent, local];
    else time.title = local;
  }
  for (const label of root.querySelectorAll(".utc")) label.remove();
}
addEventListener("formdata", ({ target, formData }) => {
  for (const { name, value } of target.querySelectorAll("input[type=date]")) {
    if (!value) continue;
    const offsets = ["00:00", "24:00"].map((time) => new Date(`${value}T${time}`).getTimezoneOffset());
    formData.set(`${name}_zone`, offsets.map(Math.round).join());
  }
}, true);

// A page that answered a post becomes an ordinary one in the history, so that Back and Reload do not send it again.
history.replaceState(null, "", location.href);
// A page that the browser has kept in memory shows what is no longer so.
addEventListener("pageshow", (event) => event.persisted && location.reload());

// The clipboard exists only over TLS and on loopback.
for (const button of navigator.clipboard ? document.querySelectorAll("[data-copies]") : []) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copies).value);
    button.textContent = "Copied";
  });
}

// The answer to a second click would replace that to the first, and with it a secret that is shown once.
let sentAt = -Infinity;
addEventListener("submit", (event) => {
  if (event.target.getAttribute("method") !== "post") return;
  if (event.timeStamp - sentAt < 3000) event.preventDefault();
  else sentAt = event.timeStamp;
});

// The second half of a double click can arrive on the next page, where another button stands.
const shownAt = performance.now();
addEventListener("click", (event) => {
  const followsAForm = document.querySelector(".news, [role=alert]");
  if (followsAForm && event.detail > 0 && performance.now() - shownAt < 700) event.preventDefault();
}, true);
