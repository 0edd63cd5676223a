import { call } from "./api.js";
import { button, count, element, notice, span, table } from "./dom.js";

const PAGE = 25;
const TYPING_MILLISECONDS = 200;

function confirmed(person) {
  const dialog = document.querySelector("#confirm");
  dialog.querySelector("h2").textContent = `Remove ${person}?`;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "erase")));
}

export function peopleView(view) {
  const [form, outcome, details] = ["form", ".outcome", ".details"].map((s) => view.querySelector(s));
  let offset = 0;
  let turn = 0; // replies may overtake each other
  let typing;

  async function load(start = offset, news = "") {
    const own = ++turn;
    const search = form.elements.search.value;
    if (!details.firstChild) outcome.replaceChildren(notice("busy", "Loading…"));
    try {
      const { total, people } = await call("GET", "people", { query: { search, offset: start, limit: PAGE } });
      if (own !== turn) return;
      if (total && !people.length) return load(Math.max(start - PAGE, 0), news);
      offset = start;
      const none = search
        ? notice("empty", "Nobody matches that")
        : notice("empty", "Nobody is enrolled yet", element("a", { href: "#enrol" }, "Enrol the first person"));
      outcome.replaceChildren(news, total ? element("p", { className: "hint" }, count(total, "person", "people")) : none);
      details.replaceChildren(...(total ? [table(["Person", "Samples", ""], people.map(row)), pager(total)] : []));
    } catch (error) {
      outcome.replaceChildren(notice("bad", "The list cannot be shown", error.message, button("Try again", () => load())));
    }
  }

  function row({ person, alias, samples }) {
    const held = Object.entries(samples).map(([trait, number]) => `${number} ${trait}`).join(", ");
    const name = span("", person, element("div", { className: "hint wide" }, `alias ${alias}`));
    return [name, held, button("Remove", () => remove(person), { ariaLabel: `Remove ${person}` })];
  }

  function pager(total) {
    const go = (text, start) => button(text, () => load(start).then(() => outcome.focus()), { disabled: start < 0 || start >= total });
    const place = span("hint", `${offset + 1} to ${Math.min(offset + PAGE, total)}`);
    return element("div", { hidden: total <= PAGE }, go("Previous", offset - PAGE), place, go("Next", offset + PAGE));
  }

  async function remove(person) {
    if (!(await confirmed(person))) return;
    outcome.replaceChildren(notice("busy", `Erasing ${person}…`));
    outcome.focus();
    try {
      await call("DELETE", "remove", { query: { person } });
      await load(offset, notice("good", `Erased ${person}`));
    } catch (error) {
      await load(offset, notice("bad", "Not removed", error.message));
    }
  }

  form.onsubmit = (event) => event.preventDefault();
  form.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(() => load(0), TYPING_MILLISECONDS);
  };
  return () => load();
}
