// Until the server has what was entered in a form, this browser keeps it.
//
// Each changed field is an entry: its value, and its `base`, the value that the server was last
// known to hold. That tells an edit from a clash. A value is a list of strings.

export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
export const live = new Set();

const { user } = document.body.dataset;
const isAnswer = "posted" in document.body.dataset;
const TICKS = ["checkbox", "radio"];
// A visitor has no account to keep their text apart from the next visitor's.
const storage = () => (user ? localStorage : sessionStorage);
const clone = (name) => document.querySelector(`template[${name}]`)?.content.firstElementChild.cloneNode(true);
const wordsOf = (label) => label?.textContent.replace(/\s+/g, " ").replace("(optional)", "").trim();

// Newest first. There are none where the browser allows no storage.
function storedEntries(prefix) {
  try {
    return Object.keys(storage())
      .filter((key) => key.startsWith(prefix))
      .map((key) => ({ key, ...JSON.parse(storage()[key]) }))
      .sort((a, b) => b.at - a.at);
  } catch {
    return [];
  }
}

export class Kept {
  constructor(form, prefix) {
    this.form = form;
    this.prefix = `${prefix}:`;
    this.tab = Math.random().toString(36).slice(2);
    this.faults = new Map();
    // Values sent with no answer yet. They go again as they were, since they may have arrived.
    this.unanswered = {};
  }

  start(base) {
    this.base = base;
    this.names = Object.keys(base);
    live.add(this);
    this.recover();
    // On the document, as a control may stand outside its form.
    for (const name of ["input", "change"]) {
      document.addEventListener(name, ({ target }) => target.form === this.form && this.edited());
    }
    this.form.addEventListener("submit", () => this.submitted());
    addEventListener("beforeunload", (event) => {
      if (this.form.isConnected && !this.keep() && this.dirty().length && !this.once) event.preventDefault();
    });
  }

  controls(name) {
    return [...this.form.elements].filter((control) => control.name === name);
  }

  chosen(name) {
    return this.controls(name).flatMap((control) => {
      if (control.options) return [...control.selectedOptions];
      return TICKS.includes(control.type) && !control.checked ? [] : [control];
    });
  }

  read(name) {
    return this.chosen(name).map(({ value }) => value).filter(Boolean);
  }

  write(name, values) {
    for (const control of this.controls(name)) {
      if (control.options) {
        for (const option of control.options) option.selected = values.includes(option.value);
      } else if (TICKS.includes(control.type)) control.checked = values.includes(control.value);
      else control.value = values[0] ?? "";
    }
  }

  dirty() {
    return this.names.filter(
      (name) => name in this.unanswered || !same(this.read(name), this.base[name]),
    );
  }

  // `label` and `text` show it where its field is gone.
  entry(name) {
    const [control] = this.controls(name);
    const isTick = TICKS.includes(control?.type);
    const label = isTick ? control.closest("fieldset")?.querySelector("legend") : control?.labels?.[0];
    const text = this.chosen(name).map((each) => (isTick ? wordsOf(each.labels?.[0]) : each.text) ?? each.value);
    return {
      name,
      base: this.base[name],
      value: this.read(name),
      sent: this.unanswered[name],
      label: [wordsOf(label) ?? control?.ariaLabel, this.form.dataset.about].filter(Boolean).join(", "),
      text: text.join("; "),
      page: location.pathname,
      at: Date.now(),
      once: this.once,
    };
  }

  keep() {
    const dirty = this.dirty();
    try {
      for (const name of this.names) {
        const key = `${this.prefix}${name}:${this.tab}`;
        if (dirty.includes(name)) storage()[key] = JSON.stringify(this.entry(name));
        else storage().removeItem(key);
      }
      return true;
    } catch {
      return false;
    }
  }

  edited() {
    this.once = undefined;
    this.keep();
  }

  // The form's one-time key marks what went with it: see `forgetAccepted`.
  submitted() {
    this.once = this.form.elements.once?.value;
    return this.keep();
  }

  fits({ name }) {
    return this.names.includes(name);
  }

  // One text a field. If two closed tabs left one each, the second waits for the next visit.
  recover() {
    for (const entry of storedEntries(this.prefix)) {
      if (!this.fits(entry) || this.dirty().includes(entry.name)) continue;
      this.restore(entry);
      if (this.keep()) storage().removeItem(entry.key);
    }
  }

  restore({ name, base, sent, value }) {
    if (same(value, this.base[name])) return;
    this.write(name, value);
    this.base[name] = base;
    if (sent) this.unanswered[name] = sent;
  }

  showFault(name, outcome) {
    this.faults.get(name)?.panel.remove();
    this.faults.delete(name);
    const panel = clone(`data-fault="${outcome.state}"`);
    if (!panel) return;
    const [control] = this.controls(name);
    panel.querySelector("[data-text]").textContent = outcome.text;
    if (control?.type !== "textarea") panel.querySelector("[value=both]")?.remove();
    panel.addEventListener("click", ({ target }) => {
      if (!target.matches("button")) return;
      if (target.value === "theirs") this.write(name, outcome.value);
      if (target.value === "both") {
        this.write(name, [[...outcome.value, ...this.read(name)].join("\n\n")]);
      }
      this.base[name] = outcome.value;
      delete this.unanswered[name];
      this.showFault(name, { state: "saved" });
      this.edited();
    });
    (control?.closest(".field") ?? this.form).append(panel);
    this.faults.set(name, { outcome, panel });
  }
}

const addressOf = (form) => new URL(form.getAttribute("action") ?? "", location).pathname;
const prefixOf = (form) => `form:${user}:${form.dataset.keep ?? addressOf(form)}`;

// Never a password, nor the tick with which a person confirms what cannot be undone.
function keepable(form) {
  return [...form.elements].filter(
    ({ name, type, readOnly }) =>
      name && name !== "confirm" && !readOnly && !["hidden", "password", "file", "submit", "button"].includes(type),
  );
}

// A form that is sent as a whole. Its entries go when the server says that it took the form.
export class Unsent extends Kept {
  static suits(form) {
    const controls = keepable(form);
    return form.method === "post" && (controls.length > 1 || controls[0]?.type === "textarea");
  }

  constructor(form) {
    super(form, prefixOf(form));
    const names = [...new Set(keepable(form).map(({ name }) => name))];
    const hidden = form.querySelectorAll("[type=hidden]:not([name=once], [name=csrfmiddlewaretoken])");
    this.about = [names, [...hidden].map(({ value }) => value)];
    this.shown = Object.fromEntries(names.map((name) => [name, this.read(name)]));
    this.found = storedEntries(this.prefix);
    this.start({ ...this.shown });
    if (this.restored) this.announce();
  }

  entry(name) {
    return { ...super.entry(name), about: this.about };
  }

  // A tick or a number holds only for the revision, package and fields that it was given for.
  fits(entry) {
    const isProse = this.controls(entry.name)[0]?.type === "textarea";
    return super.fits(entry) && (isProse || same(entry.about, this.about) || this.isAnswered(entry));
  }

  isAnswered({ once }) {
    return isAnswer && once && addressOf(this.form) === location.pathname;
  }

  restore(entry) {
    const { name, base, value } = entry;
    // The page shows what was sent. That is still not saved.
    if (this.isAnswered(entry) && !same(this.shown[name], base)) {
      this.base[name] = base;
    } else if (!same(value, this.shown[name])) {
      const text = this.entry(name).text || "(nothing)";
      super.restore(entry);
      this.restored = true;
      if (!same(base, this.shown[name])) this.showFault(name, { state: "clash", value: this.shown[name], text });
    }
  }

  announce() {
    const notice = clone("data-restored");
    notice.querySelector("button").onclick = () => {
      for (const name of this.names) {
        this.write(name, this.shown[name]);
        this.showFault(name, { state: "saved" });
      }
      this.base = { ...this.shown };
      this.changed();
      notice.remove();
    };
    this.form.prepend(notice);
    for (const name of this.dirty()) {
      const [control] = this.controls(name);
      for (let box = control; (box = box.parentElement?.closest("details")); ) box.open = true;
    }
    this.changed();
  }

  changed() {
    this.controls(this.names[0])[0].dispatchEvent(new Event("input", { bubbles: true }));
  }

  submitted() {
    if (!super.submitted()) return;
    // What was shown beside the form goes with it. Another tab's text for these fields does not.
    for (const { key, ...entry } of this.found) {
      if (key in storage() && !this.fits(entry)) storage()[key] = JSON.stringify({ ...entry, once: this.once });
    }
  }
}

// Ticks in a list of several pages. They go when the form that they lead to is accepted.
export class Ticks extends Kept {
  constructor(form) {
    super(form, prefixOf(form));
    this.name = form.dataset.ticks;
    this.start({ [this.name]: [] });
    this.count();
    form.querySelector("[data-tick-all]")?.addEventListener("input", ({ target }) => {
      for (const box of this.controls(this.name)) box.checked = target.checked;
    });
    form.addEventListener("reset", () => {
      this.write(this.name, []);
      this.edited();
    });
  }

  write(name, values) {
    for (const box of this.controls(name)) if (box.type === "hidden") box.remove();
    super.write(name, values);
    const here = this.read(name);
    for (const value of values.filter((each) => !here.includes(each))) {
      this.form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
    }
  }

  entry(name) {
    return { ...super.entry(name), page: "" };
  }

  edited() {
    super.edited();
    this.count();
  }

  count() {
    const ticked = this.chosen(this.name);
    const away = ticked.filter(({ type }) => type === "hidden").length;
    const words = `${ticked.length} ticked${away ? `, ${away} of them not on this page` : ""}`;
    this.form.querySelector("[data-tick-count]").textContent = words;
    if (away) this.form.querySelector("[data-tick-actions]").hidden = false;
  }
}

// A refusal that is shown as a message comes after a redirect too.
export function forgetAccepted() {
  const once = document.cookie.match(/(?:^|; )sent=(\w+)/)?.[1];
  if (!once) return;
  document.cookie = "sent=; path=/; max-age=0";
  if (document.querySelector(".messages .error")) return;
  for (const entry of [...storedEntries("form:"), ...storedEntries("review:")]) {
    if (entry.once === once) storage().removeItem(entry.key);
  }
}

// Text with no field left to go back to: it was typed on this page, or this page asks for it.
export function showLeftOver() {
  document.querySelector(".left-over")?.remove();
  const asker = document.querySelector("[data-kept-for]");
  const forms = [...live].filter(({ form }) => form.isConnected);
  const hasField = (entry) => forms.some((each) => entry.key.startsWith(each.prefix) && (isAnswer || each.fits(entry)));
  const entries = [
    ...storedEntries(`form:${user}:`).filter(({ page }) => page === location.pathname),
    ...storedEntries(`review:${user}:`).filter(({ page }) => page === location.pathname),
    ...(asker ? storedEntries(`${asker.dataset.keptFor}:`) : []),
  ].filter((entry) => !hasField(entry));

  if (asker?.id) {
    asker.hidden = !entries.length;
    document.querySelector(`[data-waits-for=${asker.id}]`)?.toggleAttribute("disabled", !asker.hidden);
  }
  if (!entries.length) return;
  const panel = clone("data-left-over");
  const line = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  for (const { name, label, text, value } of entries) {
    panel.querySelector("dl").append(line("dt", label || name), line("dd", (text ?? value.join("; ")) || "(nothing)"));
  }
  panel.querySelector("button").onclick = () => {
    for (const { key } of entries) storage().removeItem(key);
    showLeftOver();
  };
  document.querySelector("main").prepend(panel);
}
