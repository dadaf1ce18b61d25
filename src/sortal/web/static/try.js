import { download, empty, fill, h, highlighted, name, option, toast, toggle } from "./dom.js";
import { pickLabel } from "./picker.js";
import { ask, latest, refresh, request, state } from "./server.js";

const TITLE = /subject|title|from|^to$/i;

export function tryView() {
  let model = "served", label = null, trial = null, taught = null;
  const inputs = Object.fromEntries(state.fields.map((field) => [field, h("textarea", {
    rows: state.fields.length > 1 && TITLE.test(field) ? 1 : 5, dir: "auto", "aria-label": field,
    placeholder: state.fields.length > 1 ? "" : "Type or paste a text…", oninput: () => ((label = taught = null), run()),
  })]));
  const chooser = h(""), reading = h(".stack"), answer = h(".card", { "aria-live": "polite" });
  const file = h("input", { type: "file", hidden: true, onchange: () => labelFile(file.files[0]) });
  const fileNote = h("p.muted.small", {}, "CSV, Excel, JSON, Parquet, mail, or a text a line");
  const drop = h(".drop", {}, h("p", {}, "Drop a file here, or ", h("button.link", { onclick: () => file.click() }, "choose one"), ", to download it labelled"), fileNote, file);
  const element = h(".columns.try", {
    ondragover: (event) => event.dataTransfer.types.includes("Files") && (event.preventDefault(), drop.classList.add("over")),
    ondragleave: () => drop.classList.remove("over"),
    ondrop: (event) => event.dataTransfer.files.length && (event.preventDefault(), labelFile(event.dataTransfer.files[0])),
  },
    h(".stack", {},
      h(".card", {}, h(".row.spread", {}, h("h2", {}, "Try a text"), chooser),
        Object.entries(inputs).map(([field, input]) => h("label", {}, state.fields.length > 1 && h("h3", {}, field), input)), reading),
      drop),
    answer);

  const which = () => (state.served && !(model === "candidate" && state.differs) ? "served" : "candidate");
  const text = () => Object.fromEntries(Object.entries(inputs).map(([field, input]) => [field, input.value]));

  const run = latest(async () => {
    const isReady = (state.served || state.candidate) && Object.values(text()).some((own) => own.trim());
    trial = isReady ? await ask("try", { text: text(), model: which(), label }) : null;
    render();
  });

  function render() {
    fill(chooser, state.served && state.differs && toggle("Model", { served: "Served", candidate: "Candidate" }, which(), (value) => ((model = value), (label = null), run())));
    reading.hidden = !trial;
    if (!trial) {
      return fill(answer, state.served || state.candidate
        ? empty("No text yet", "Its labels and their probabilities appear here as you type.")
        : empty("No model yet", "Label a few documents, and one is trained as you go."));
    }
    const signed = (amount) => `${amount > 0 ? "+" : "−"}${Math.abs(amount).toFixed(2)}`;
    fill(reading,
      h(".reading", { tabindex: 0, role: "region", "aria-label": "The text, highlighted" }, highlighted(trial.fields)),
      trial.rules.map((rule) => h("p.small", {}, h("span.muted", {}, "Rule that holds  "), h("code", {}, rule))),
      trial.terms.length > 0 && h(".row", {}, h("span.muted.small", {}, "For and against ", name(trial.explained)),
        trial.terms.map(([term, amount]) => h(`span.tag.${amount > 0 ? "for" : "against"}`, {}, h("bdi", {}, term), " ", h("span.muted.figure", {}, signed(amount))))));
    const verdict = trial.labels.length ? trial.labels.map((own, at) => [at > 0 && ", ", name(own)]) : trial.unsure ? "Unsure" : "No label";
    const why = [trial.unsure, trial.fallback != null && `goes to ${trial.fallback}`].filter(Boolean).join(", so it ");
    fill(answer,
      h("", {}, h("p.verdict", {}, verdict), why && h("p.muted", {}, why[0].toUpperCase() + why.slice(1))),
      h(".options", {}, trial.scores.filter(([own, chance], at) => at < 4 || chance >= 0.01 || trial.labels.includes(own)).map(([own, chance]) =>
        option(own, chance, { "aria-pressed": own === trial.explained, "data-key": `score ${own}`, title: "Show the words for and against", onclick: () => ((label = own), run()) }))),
      h("p.small", {}, h("span.muted", {}, "Wrong? "), h("button.link", { "data-key": "teach", onclick: teach }, state.multilabel ? "Add or remove a label" : "Give the right label")));
  }

  async function teach() {
    const picked = await pickLabel(state.labels, state.multilabel ? "Add or remove a label" : "The right label");
    if (picked === undefined) return;
    const before = state.multilabel ? (taught ?? trial.labels) : [];
    const labels = before.includes(picked) ? before.filter((own) => own !== picked) : [...before, picked];
    await ask("decide", { document: text(), labels });
    taught = labels;
    toast(`Saved as ${labels.join(", ") || "no label"}. The next candidate learns it.`);
    model = "candidate";
    await refresh();
  }

  async function labelFile(chosen) {
    drop.classList.remove("over");
    if (!chosen) return;
    fileNote.classList.remove("warning");
    fill(fileNote, `Labelling ${chosen.name}…`);
    try {
      const response = await request(`file?${new URLSearchParams({ name: chosen.name, model: which() })}`, chosen);
      const filename = `${chosen.name.replace(/\.[^.]+(\.gz)?$/, "")}-labelled.${response.headers.get("X-Format")}`;
      download(await response.blob(), filename);
      fill(fileNote, [`Downloaded ${filename}.`, ...JSON.parse(response.headers.get("X-Notes"))].join(" "));
    } catch (error) {
      fileNote.classList.add("warning");
      fill(fileNote, error.message);
    }
    file.value = "";
  }

  render();
  return {
    element,
    enter: () => (Object.values(inputs).at(-1)?.focus(), run()),
    update: (before) => (before.review !== state.review || before.served !== state.served) && ((label = null), run()),
  };
}
