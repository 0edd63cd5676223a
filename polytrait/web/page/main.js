// Signing in, and showing the view that the address names.

import { call, limits, token } from "./api.js";
import { notice } from "./dom.js";
import { enrolView } from "./enrol.js";
import { identifyView } from "./identify.js";
import { peopleView } from "./people.js";

const MAKERS = { identify: identifyView, enrol: enrolView, people: peopleView };
const section = (name) => document.getElementById(`${name}-view`);
const [nav, signOut] = [document.querySelector("nav"), document.getElementById("sign-out")];
const views = {}; // each is set up once, and returns what refreshes it

function show(name) {
  for (const other of document.querySelectorAll("main > section")) other.hidden = other !== section(name);
  for (const link of nav.children) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  section(name).querySelector("h1").focus();
}

function askForToken(...problem) {
  nav.hidden = signOut.hidden = true;
  section("sign-in").querySelector(".outcome").replaceChildren(problem.length ? notice("bad", ...problem) : "");
  show("sign-in");
}

function signIn(value) {
  token.set(value);
  history.replaceState(null, "", "/"); // keeps the token out of the address bar and the history
  location.reload(); // another token may have another role
}

async function route() {
  if (location.hash.startsWith("#token=")) return signIn(decodeURIComponent(location.hash.slice("#token=".length)));
  if (!token.get()) return askForToken();
  const session = await call("GET", "session").catch((error) => token.get() && askForToken("Cannot sign in", error.message));
  if (!session) return;
  const isKiosk = session.role === "kiosk";
  const name = !isKiosk && Object.hasOwn(MAKERS, location.hash.slice(1)) ? location.hash.slice(1) : "identify";
  limits.bytes = session.max_bytes;
  document.body.classList.toggle("kiosk", isKiosk);
  nav.hidden = signOut.hidden = isKiosk;
  (views[name] ??= MAKERS[name](section(name), session))(session);
  show(name);
}

section("sign-in").querySelector("form").onsubmit = (event) => {
  event.preventDefault();
  signIn(event.target.elements.token.value.trim());
};
signOut.onclick = () => signIn("");
addEventListener("signed-out", () => {
  token.forget();
  askForToken("That token is not valid", "The server makes new ones each time it starts.");
});
// A file dropped beside a slot would replace the page.
for (const kind of ["dragover", "drop"]) addEventListener(kind, (event) => event.preventDefault());
addEventListener("hashchange", route);
route();
