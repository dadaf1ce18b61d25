import { documentRow } from "./documents.js";
import { empty, fill, h, number, percent, roving, tags, toast, toggle } from "./dom.js";
import { ask, latest, refresh, state } from "./server.js";

const EFFECTS = { rightly: "put right", wrongly: "made wrong", otherwise: "still wrong", unlabelled: "not labelled" };

export function rulesView() {
  let label, subject = null, advice = null, mistakes = null, preview = null, fault = null, shown;
  let words = [], joiner = "or", draft = "";  // the line that clicking writes
  const editor = h("textarea", { rows: 7, spellcheck: "false", "aria-label": "Rules", placeholder: "billing: refund or \"charged twice\"", oninput: () => look() });
  const select = h("select", { "aria-label": "Label", onchange: () => choose(state.labels[select.selectedIndex], null) });
  const suggestions = h(".stack"), wrong = h(".card"), effects = h(".card", { "aria-live": "polite" }), buttons = h(".row.spread");
  const element = h(".columns.rules", {},
    h(".stack", {}, h(".card", {}, h("h2", {}, "Words for a label"), select, suggestions), wrong),
    h(".stack", {}, h(".card", {}, h("h2", {}, "Rules"), editor, buttons), effects));
  editor.value = state.rules;
  const isEdited = () => editor.value.trim() !== state.rules.trim();
  addEventListener("beforeunload", (event) => isEdited() && event.preventDefault());

  const consult = latest(async (isOutdated) => {
    if (label === undefined || !state.review) return renderAdvice();
    const found = await Promise.all([ask("advice", { label, row: subject?.row ?? null }), ask("documents", { label, kind: "wrong" })]);
    if (isOutdated()) return;
    [advice, mistakes] = found;
    renderAdvice();
  });

  const look = latest(async (isOutdated) => {
    let found = null, error = null;
    if (isEdited() && state.review) found = await ask("preview", { text: editor.value }).catch((own) => void (error = own.message));
    if (isOutdated()) return;
    [preview, fault] = [found, error];
    renderEffects();
  });

  function choose(next, document) {
    [label, subject, words, draft, joiner] = [next, document, [], "", document ? "and" : "or"];
    select.selectedIndex = state.labels.indexOf(label);
    consult();
  }

  // The line is replaced for as long as nobody has typed in it.
  function write(next, how = joiner) {
    const lines = editor.value.trimEnd().split("\n").filter((line, at) => line || at), at = lines.lastIndexOf(draft);
    if (draft && at < 0) next = next.filter((word) => !words.includes(word));
    const line = next.length ? `${advice.head}: ${next.join(` ${how} `)}` : "";
    lines.splice(draft && at >= 0 ? at : lines.length, 1, ...(line ? [line] : []));
    [words, joiner, draft] = [next, how, line];
    setText(lines.join("\n"));
  }

  function setText(text) {
    editor.value = text;
    editor.scrollTop = editor.scrollHeight;
    renderAdvice();
    look();
  }

  function startFrom(text) {
    [words, draft] = [[], ""];
    setText(text);
  }

  // A proposal is the saved rules with its own lines, so it would drop any that are not saved.
  function useProposal() {
    const typed = editor.value.split("\n").filter((line) => !draft || line !== draft).join("\n").trim();
    if ([state.rules.trim(), advice.fix.rules.trim()].includes(typed)) startFrom(advice.fix.rules);
    else toast("Save or discard your changes to the rules first.");
  }

  function renderAdvice() {
    const scrolls = [".words", ".mistakes"].map((own) => [own, element.querySelector(own)?.scrollTop ?? 0]);
    const word = (term) => h("button.word", {
      "aria-pressed": words.includes(term.written), "data-key": `word ${term.term}`,
      onclick: () => write(words.includes(term.written) ? words.filter((own) => own !== term.written) : [...words, term.written]),
    }, h("bdi", {}, term.term), h("span.figure", {}, percent(term.precision, 0)), h("span.figure", {}, percent(term.coverage, 0)));
    fill(suggestions, !advice
      ? h("p.muted", {}, state.labels.length ? "Looking for words…" : "Words are suggested once some documents are labelled.")
      : [
        subject && h(".proposal", {},
          h("p.small", { dir: "auto" }, subject.text.slice(0, 200), subject.text.length > 200 && "…"),
          advice.fix && [h("code", {}, advice.fix.lines.map((line) => line.trim()).join("\n")),
            h("button", { "data-key": "fix", onclick: useProposal }, "Use this rule")]),
        subject && advice.head && h("p.small.muted", {}, "Or click its words into a rule for ", h("b", {}, advice.head), "."),
        advice.lacks && h("p.muted", {}, advice.lacks),
        advice.terms.length > 0 && h("", {},
          h("h3.word-heads", {}, h("span", {}, subject ? "Its words" : "Click to add"), h("span", {}, "Right"), h("span", {}, "Covers")),
          roving(h(".words", { role: "group", "aria-label": "Suggested words" }, advice.terms.map(word)))),
        words.length > 1 && toggle("Join", { or: "Any of the words", and: "All of them" }, joiner, (how) => write(words, how)),
      ]);
    wrong.hidden = !mistakes?.count;
    fill(wrong, mistakes && [h(".row.spread", {}, h("h2", {}, "Its mistakes"), h("span.muted.small", {}, number(mistakes.count))),
      roving(h(".mistakes", { role: "group", "aria-label": "Mistakes" }, mistakes.documents.map((each) =>
        h("button.mistake", { "aria-pressed": each.row === subject?.row, "data-key": `mistake ${each.row}`, onclick: () => choose(label, each.row === subject?.row ? null : each) },
          h("span", { dir: "auto" }, each.text),
          h("span.row.small", {}, ...(each.labels.includes(label) ? [h("span.muted", {}, "Given"), tags(each.given, () => "against")] : [h("span.muted", {}, "Belongs to"), tags(each.labels)]))))))]);
    scrolls.forEach(([own, top]) => element.querySelector(own)?.scrollTo(0, top));
  }

  function renderEffects() {
    editor.setAttribute("aria-invalid", Boolean(fault));
    fill(buttons,
      h(`p.small.${fault ? "warning" : "muted"}`, { role: fault && "alert" }, fault ?? "A rule overrides the model. The first that holds wins."),
      h(".row", {},
        h("button", { disabled: !isEdited(), onclick: () => startFrom(state.rules) }, "Discard"),
        h("button.primary", { disabled: !isEdited() || Boolean(fault), "data-key": "save", onclick: save }, "Save")));
    if (!preview || preview.unknown) {
      return fill(effects, empty(preview ? "No preview" : "Nothing to preview", preview?.unknown ?? "Click words or type a rule, and the documents that it would change appear here."));
    }
    const kinds = Object.keys(EFFECTS), filled = kinds.filter((kind) => preview[kind].count);
    const kind = filled.includes(shown) ? shown : filled[0];
    fill(effects, h("h2", {}, filled.length ? "Documents that would change" : "No document would change"),
      h(".effects", {}, kinds.map((own) => h(`button.effect.${own}`, {
        disabled: !preview[own].count, "aria-pressed": own === kind, "data-key": own, onclick: () => ((shown = own), renderEffects()),
      }, h("b.figure", {}, number(preview[own].count)), EFFECTS[own]))),
      kind && h("ul.documents", {}, preview[kind].documents.map((each) => documentRow(each))),
      kind && preview[kind].count > preview[kind].documents.length && h("p.muted.small", {}, `And ${number(preview[kind].count - preview[kind].documents.length)} more.`));
  }

  async function save() {
    await ask("rules", { text: editor.value });
    await refresh();
    toast("Saved. The next candidate has these rules.");
    startFrom(state.rules);
  }

  function update(before) {
    if (editor.value.trim() === before.rules?.trim()) editor.value = state.rules;
    if (JSON.stringify(before.labels) !== JSON.stringify(state.labels)) fill(select, state.labels.map((own) => h("option", {}, String(own))));
    select.hidden = !state.labels.length;
    if (!state.labels.includes(label)) label = state.labels[0];
    select.selectedIndex = state.labels.indexOf(label);
    if (before.review !== state.review) consult(), look();
  }

  return {
    element,
    update,
    enter(given) {
      update({});
      if (given) choose(given.label, given);
    },
  };
}
