// On a check's form: shows only the boxes that apply, and what each tolerance lets through.

const form = document.getElementById("check");

function show(box, applies) {
  box.closest(".field").hidden = !applies;
}

function explain(row) {
  const box = (ending) => row.querySelector(`:scope > .field > ${ending}`);
  const name = box("[list=names]")?.value;
  const known = [...document.getElementById("names").options].find((each) => each.value === name);
  const note = (what) => row.querySelector(`:scope > .spread [data-${what}]`);
  note("samples").textContent = known?.text ? `Such as ${known.text}` : "";

  const [absolute, relative] = [box("[name$=-absolute]"), box("[name$=-relative]")];
  if (!absolute) return;
  const measured = !box("[name$=-key]")?.checked && (box("[name$=-type]")?.value ?? "number") === "number";
  for (const each of row.querySelectorAll(`:scope > .field > [name^="${absolute.name.replace(/absolute$/, "")}"]`)) {
    show(each, measured);
    each.disabled = !measured;
  }
  const unit = box("[name$=-unit]");
  if (unit) show(unit, measured || unit.value);
  let example = "";
  if (measured && known?.dataset.figure) {
    const figure = Number(known.dataset.figure);
    const margin = Math.max(absolute.value, Math.abs(figure) * relative.value / 100);
    // Enough decimals for three digits of the margin.
    const places = margin > 0 ? Math.min(Math.max(2 - Math.floor(Math.log10(margin)), 0), 20) : 12;
    const shown = new Intl.NumberFormat("en", { maximumFractionDigits: places });
    const [low, value, high] = [figure - margin, figure, figure + margin].map(shown.format);
    example = margin > 0 ? `— For ${value}, from ${low} to ${high} passes` : `— For ${value}, only ${value} passes`;
    if (box("[name$=-rounded]")?.checked) example += ", or that rounded";
  }
  note("example").textContent = example;
}

function refresh() {
  form.querySelectorAll(".part").forEach(explain);
  for (const role of form.querySelectorAll("[name$=role]:checked")) {
    const beside = (name) => form.elements[role.name.replace(/role$/, name)];
    show(beside("weight"), role.value === "score");
    show(beside("penalty"), role.value === "penalty");
    if (beside("partial_credit").type !== "hidden") show(beside("partial_credit"), role.value !== "gate");
  }
}

form.addEventListener("input", refresh);
refresh();
