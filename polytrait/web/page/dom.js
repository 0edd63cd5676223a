// Everything is built from nodes, so names and messages are never read as markup.

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child !== null && child !== undefined && child !== false));
  return node;
}

export function button(text, onclick, properties = {}) {
  return element("button", { type: "button", className: "quiet", onclick, ...properties }, text);
}

/** `tone` is empty, busy, good, doubt or bad. */
export function notice(tone, title, ...lines) {
  const paragraphs = lines.filter(Boolean).map((line) => element("p", {}, line));
  const bar = tone === "busy" && element("progress", { ariaLabel: title });
  return element("div", { className: `notice ${tone}` }, element("strong", {}, title), ...paragraphs, bar);
}

export function table(columns, rows) {
  const head = element("tr", {}, ...columns.map((name) => element("th", { scope: "col" }, name)));
  const body = rows.map((cells) => element("tr", {}, ...cells.map((cell) => element("td", {}, cell))));
  return element("table", {}, element("thead", {}, head), element("tbody", {}, ...body));
}

export const span = (className, ...children) => element("span", { className }, ...children);
export const sentence = (text) => text[0].toUpperCase() + text.slice(1);
export const traitName = (trait) => sentence(trait.replace("-", " "));
export const count = (number, one, many) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

export function quality(value) {
  if (value === null) return "";
  const bar = element("meter", { value, low: 0.3, high: 0.5, optimum: 1, ariaHidden: "true" });
  return span("whole", bar, `${Math.round(100 * value)}%`);
}

/** Runs `work` when the form is sent, once at a time, and shows it as busy and then any error. */
export function whenSent(form, outcome, busy, failed, work) {
  const send = form.querySelector(".primary");
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (send.ariaDisabled === "true") return;
    send.ariaDisabled = "true";
    outcome.replaceChildren(notice("busy", busy));
    outcome.scrollIntoView({ block: "nearest" });
    try {
      await work();
    } catch (error) {
      outcome.replaceChildren(notice("bad", failed, error.message));
    }
    send.ariaDisabled = "false";
    outcome.scrollIntoView({ block: "nearest" });
  });
}
