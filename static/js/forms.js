// What every form gets: its text is kept, it asks before it destroys, and it has today's CSRF token.

import { Autosave } from "./autosave.js";
import { Ticks, Unsent, forgetAccepted, live, showLeftOver } from "./kept.js";
import { csrfToken } from "./request.js";

forgetAccepted();

htmx.onLoad((root) => {
  const known = [...live].map(({ form }) => form);
  const fresh = [...root.querySelectorAll("form")].filter((form) => !known.includes(form));
  for (const form of fresh) {
    if (form.dataset.autosave) new Autosave(form);
    else if (form.dataset.ticks) new Ticks(form);
    else if (!form.hasAttribute("hx-post") && Unsent.suits(form)) new Unsent(form);
  }
  if (fresh.length || root === document.body) showLeftOver();
});

// Reloading a refused form would send it again as it was, and a stale one is refused for ever.
if ("posted" in document.body.dataset && document.querySelector("main form:not([action]) [role=alert]")) {
  history.replaceState(null, "", location.href);
}

addEventListener(
  "click",
  (event) => {
    const question = event.target.closest?.("[data-ask]")?.dataset.ask;
    if (!question || confirm(question)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  },
  { capture: true },
);

function freshen(form) {
  const field = form?.elements.csrfmiddlewaretoken;
  if (field && csrfToken()) field.value = csrfToken();
}

addEventListener("submit", ({ target }) => freshen(target), { capture: true });
document.addEventListener("htmx:configRequest", ({ detail }) => (detail.headers["X-CSRFToken"] = csrfToken()));

// A form that stays on the page may be sent again on purpose.
document.addEventListener("htmx:afterRequest", ({ target }) => {
  if (target.elements?.once) target.elements.once.value = crypto.getRandomValues(new BigUint64Array(2)).join("");
});
