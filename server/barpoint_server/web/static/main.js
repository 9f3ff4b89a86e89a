// Shows the view that the address names.

import { ApiError } from "./api.js";
import { emptyState, html, put } from "./dom.js";
import { homeView } from "./home.js";
import { homeLink } from "./links.js";
import { matchView } from "./match.js";
import { showView } from "./show.js";
import { tournamentView } from "./tournament.js";

const VIEWS = new Map([
  ["", homeView],
  ["match", matchView],
  ["tournament", tournamentView],
  ["show", showView],
]);
const main = document.querySelector("main");
let current = new AbortController();

async function route() {
  current.abort();
  current = new AbortController();
  const [path, search] = location.hash.replace(/^#\/?/, "").split("?");
  const [name, ...parts] = path.split("/");
  document.title = "Barpoint";
  document.body.dataset.view = name;
  if (!VIEWS.has(name)) throw new ApiError(404, "there is no such page");
  const filters = Object.fromEntries(new URLSearchParams(search));
  await VIEWS.get(name)({
    main,
    parts: parts.map(decodeURIComponent),
    filters,
    signal: current.signal,
  });
}

function tokenForm() {
  const input = html("input", { type: "password", required: true, autocomplete: "off" });
  const onsubmit = (event) => {
    event.preventDefault();
    const secure = location.protocol === "https:" ? "; Secure" : "";
    document.cookie = `barpoint_token=${encodeURIComponent(input.value.trim())}; SameSite=Strict${secure}`;
    route();
  };
  const tried = document.cookie.includes("barpoint_token=");
  const advice = tried
    ? "That token is not valid. Ask the host for one."
    : "Give your bot's token, or the admin token.";
  const field = html("label", {}, "Token", input);
  return html(
    "form",
    { class: "empty", onsubmit },
    html("strong", {}, "This competition is private"),
    html("p", {}, advice),
    field,
    html("button", { class: "primary" }, "Watch"),
  );
}

// A refusal may come at any time in a view's life, so all are caught here.
addEventListener("unhandledrejection", (event) => {
  const error = event.reason;
  if (error?.name === "AbortError") return event.preventDefault();
  if (!(error instanceof ApiError || error instanceof URIError)) return;
  event.preventDefault();
  current.abort();
  document.body.dataset.view = "";
  const back = html("a", { href: homeLink() }, "See all matches");
  put(
    main,
    error.status === 401
      ? tokenForm()
      : emptyState(error.message[0].toUpperCase() + error.message.slice(1), back),
  );
});
addEventListener("hashchange", () => {
  main.focus();
  scrollTo(0, 0);
  route();
});
route();
