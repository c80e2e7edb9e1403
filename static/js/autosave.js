// Saves a form field by field as it is typed. Each field goes with its `base`: see kept.js.

import { Kept, same } from "./kept.js";
import { Interrupted, SignedOut, pause, request } from "./request.js";

const QUIET_MS = 700;

export class Autosave extends Kept {
  constructor(form) {
    super(form, form.dataset.storeAs);
    this.status = form.querySelector("[data-save-status]");
    this.start(JSON.parse(form.querySelector("#saved-values").textContent));
    this.listen();
    if (this.dirty().length) this.save();
  }

  listen() {
    const { next } = this.form.dataset;
    if (next) this.form.addEventListener("submit", (event) => this.leave(event, next));
    document.addEventListener("click", (event) => {
      const link = event.target.closest("a[href]:not([target], [href^='#'])");
      const plain = !(event.ctrlKey || event.metaKey || event.shiftKey);
      if (link && plain && this.form.isConnected && this.worthWaiting()) this.leave(event, link.href);
    });
    // A suggestion anywhere on the page: <button data-pick="field" value="…">.
    document.addEventListener("click", (event) => {
      const button = event.target.closest("[data-pick]");
      if (!button) return;
      const name = button.dataset.pick;
      const kept = this.controls(name)[0].type === "checkbox" ? this.read(name) : [];
      this.write(name, [...kept, button.value]);
      this.edited();
    });
    addEventListener("focus", () => this.form.isConnected && this.save());
    document.body.addEventListener("files:changed", () => this.save());
  }

  // Not with no connection, nor for what the server has refused already.
  worthWaiting() {
    if (["offline", "signed-out"].includes(this.status.dataset.saveStatus)) return false;
    return this.dirty().some((name) => !this.troubled || !same(this.read(name), this.answered?.[name].value));
  }

  async leave(event, address) {
    event.preventDefault();
    await this.save();
    if (!this.dirty().length) location.assign(address);
    else this.form.querySelector("[role=alert]")?.scrollIntoView({ block: "center" });
  }

  edited() {
    super.edited();
    if (!this.troubled) this.show("saving");
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.save(), QUIET_MS);
  }

  save() {
    clearTimeout(this.timer);
    this.running ??= this.saveAll().finally(() => (this.running = null));
    return this.running;
  }

  async saveAll() {
    for (let failures = 0; ; ) {
      try {
        const sent = await this.exchange();
        if (this.dirty().every((name) => same(this.read(name), sent[name].value))) break;
        await new Promise((resolve) => setTimeout(resolve, QUIET_MS));
      } catch (error) {
        if (!(error instanceof Interrupted)) {
          this.unanswered = {};
          this.answered = this.asked;
          return this.show("refused", error.message);
        }
        this.show(error instanceof SignedOut ? "signed-out" : "offline");
        await pause(failures++);
      }
    }
    this.show(this.faults.size ? "fault" : "saved");
  }

  async exchange() {
    const edits = (this.asked = {});
    for (const name of this.names) {
      edits[name] = { base: this.base[name], value: this.unanswered[name] ?? this.read(name) };
      if (!same(edits[name].value, this.base[name])) this.unanswered[name] = edits[name].value;
    }
    this.keep();
    const reply = await request("POST", this.form.dataset.autosave, { json: { edits } });
    this.unanswered = {};
    this.answered = edits;
    for (const name of this.names) this.settle(name, edits[name].value, reply.outcomes[name]);
    this.keep();
    if (this.form.elements.version) this.form.elements.version.value = reply.version;
    this.form.dispatchEvent(new CustomEvent("autosave:saved", { bubbles: true }));
    return edits;
  }

  settle(name, sent, outcome) {
    if (outcome.state === "saved") this.base[name] = sent;
    // If the person typed meanwhile, the old base stays, and the next save finds the clash.
    if (outcome.state === "behind" && same(this.read(name), sent)) {
      this.write(name, outcome.value);
      this.base[name] = this.read(name);
    }
    if (!same(outcome, this.faults.get(name)?.outcome)) this.showFault(name, outcome);
  }

  show(state, detail = "") {
    this.troubled = !["saving", "saved"].includes(state);
    this.status.dataset.saveStatus = state;
    for (const line of this.status.children) line.hidden = line.dataset.when !== state;
    this.status.querySelector("[data-detail]").textContent = detail;
  }
}
