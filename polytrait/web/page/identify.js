import { call } from "./api.js";
import { element, notice, quality, sentence, span, table, traitName, whenSent } from "./dom.js";
import { Picker } from "./picker.js";

const NOT_GIVEN = ["no sample", "not chosen"];
// The next visitor should not see who the last one was.
const KIOSK_SECONDS = 15;

export function identifyView(view, session) {
  const [form, outcome, details, pictures] = ["form", ".outcome", ".details", ".pictures"].map((s) => view.querySelector(s));
  const isKiosk = session.role === "kiosk";
  let isEmpty = !session.enrolled_traits.length;
  let turn = 0; // an answer that comes after the samples have changed is not theirs
  const picker = new Picker(view.querySelector(".picker"), session.traits, session.traits, forget);

  function forget() {
    turn += 1;
    details.replaceChildren();
    pictures.replaceChildren();
    const enrol = !isKiosk && element("a", { href: "#enrol" }, "Enrol the first person");
    outcome.replaceChildren(
      isEmpty ? notice("empty", "Nobody is enrolled yet", enrol) : notice("empty", "No answer yet", "Add pictures of one person, then press Identify."),
    );
  }

  form.addEventListener("reset", () => {
    picker.clear();
    forget();
  });
  whenSent(form, outcome, "Comparing…", "No answer", async () => {
    details.replaceChildren();
    pictures.replaceChildren();
    const own = ++turn;
    const person = form.elements.person.value.trim();
    const query = isKiosk ? {} : { pictures: true };
    const answer = await call("POST", person ? "verify" : "identify", { samples: picker.samples, person, query });
    if (own !== turn) return;
    outcome.replaceChildren(verdict(answer, person));
    details.replaceChildren(...candidates(answer), ...evidence(answer, isKiosk));
    pictures.replaceChildren(...matches(answer, person));
    if (isKiosk) {
      picker.clear();
      setTimeout(() => own === turn && forget(), 1000 * KIOSK_SECONDS);
    }
  });

  return ({ enrolled_traits: enrolled }) => {
    isEmpty = !enrolled.length;
    picker.offer(isEmpty ? session.traits : enrolled);
    forget();
  };
}

function verdict({ person, reason, confidence }, claimed) {
  if (person === null) return notice("doubt", claimed ? "Not verified" : "Unknown", `Why: ${reason}.`);
  const percent = confidence > 0.999 ? "over 99.9" : (100 * confidence).toFixed(1);
  return notice("good", person, `${claimed ? "Verified" : "Identified"}, with a confidence of ${percent}%.`);
}

const signed = (score) => (score === null ? "" : span("whole", score.toLocaleString("en", { signDisplay: "exceptZero", minimumFractionDigits: 1, maximumFractionDigits: 1 })));

function candidates(answer) {
  const rows = answer.candidates.map(({ person, score }, place) => [String(place + 1), person, signed(score)]);
  return rows.length ? [element("h2", {}, "Candidates"), table(["Rank", "Person", "Score"], rows)] : [];
}

function evidence(answer, isKiosk) {
  const given = Object.entries(answer.traits).filter(([, own]) => !NOT_GIVEN.includes(own.problem));
  const rows = given.map(([trait, own]) => {
    const says = own.person ?? (own.closest && span("hint", `unknown; closest ${own.closest}`));
    const problem = own.problem && element("div", {}, span("bad", own.problem));
    const cells = [span("whole", traitName(trait)), span("", says, problem)];
    return [...cells, ...(isKiosk ? [] : [signed(own.contribution ?? own.score)]), quality(own.quality)];
  });
  const columns = isKiosk ? ["Trait", "Problem", "Quality"] : ["Trait", "Alone, it says", "Adds", "Quality"];
  return [element("h2", {}, "Each trait"), table(columns, rows)];
}

function matches(answer, claimed) {
  const figure = (trait, { caption, url }) =>
    element("figure", {}, element("img", { src: url, alt: `${traitName(trait)}: ${caption}` }), element("figcaption", {}, sentence(caption)));
  const cards = Object.entries(answer.pictures ?? {}).flatMap(([trait, rows]) =>
    rows.map((row) => element("div", { className: "match" }, element("h3", {}, traitName(trait)), ...row.map((one) => figure(trait, one)))),
  );
  if (!cards.length) return [];
  const title = `Beside the likest samples of ${claimed || answer.candidates[0].person}`;
  return [element("h2", {}, title), element("div", { className: "matches" }, ...cards)];
}
