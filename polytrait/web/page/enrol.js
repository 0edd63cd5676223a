import { call } from "./api.js";
import { count, element, notice, quality, span, table, traitName, whenSent } from "./dom.js";
import { Picker } from "./picker.js";

const POOR = 0.3;

export function enrolView(view, session) {
  const [form, outcome, details] = ["form", ".outcome", ".details"].map((s) => view.querySelector(s));
  let checks = Promise.resolve(); // one at a time, so that a folder does not crowd out other users
  const picker = new Picker(view.querySelector(".picker"), session.traits, session.traits, (added) => {
    for (const sample of added) checks = checks.then(() => assess(sample));
    prompt();
    list();
  });

  function prompt() {
    const advice = "Two or more samples of a trait work best. Each is checked as you add it.";
    outcome.replaceChildren(picker.samples.length ? "" : notice("empty", "No samples yet", advice));
  }

  async function assess(sample) {
    if (!picker.samples.includes(sample)) return;
    try {
      [sample.found] = await call("POST", "assess", { samples: [sample] });
    } catch (error) {
      sample.found = { is_usable: null, quality: null, problem: error.message };
    }
    sample.remark.replaceChildren(grade(sample.found));
    list();
  }

  function list() {
    const rows = picker.samples.map(({ trait, name, found }) => [
      span("whole", traitName(trait)),
      name,
      found ? span("", grade(found), found.problem && `: ${found.problem}`) : span("hint", "checking…"),
      found ? quality(found.quality) : "",
    ]);
    details.replaceChildren(...(rows.length ? [element("h2", {}, "Samples"), table(["Trait", "Sample", "Check", "Quality"], rows)] : []));
  }

  form.addEventListener("reset", () => {
    picker.clear();
    prompt();
    list();
  });
  whenSent(form, outcome, "Enrolling…", "Not enrolled", async () => {
    const query = Object.fromEntries(["replace", "allow_duplicate", "force"].map((name) => [name, form.elements[name].checked]));
    const done = await call("POST", "enroll", { samples: picker.samples, person: form.elements.person.value, query }).catch((error) => {
      const [cause, hasWayOut] = error.message.split(/; set (?:force|allow_duplicate)/);
      form.querySelector("details").open ||= Boolean(hasWayOut);
      throw new Error(hasWayOut ? `${cause}. Change the samples, or tick an option under “If an enrolment is refused”.` : cause);
    });
    form.reset();
    const added = `${count(done.added, "sample", "samples")} added. The gallery holds ${count(done.people, "person", "people")}.`;
    outcome.replaceChildren(notice("good", done.is_new ? `Enrolled ${done.person}` : `Updated ${done.person}`, added, ...done.warnings));
  });
  return prompt;
}

function grade({ is_usable: isUsable, quality: value }) {
  if (isUsable === null) return span("doubt", "unchecked");
  if (!isUsable) return span("bad", "unusable");
  return value !== null && value < POOR ? span("doubt", "poor") : span("good", "good");
}
