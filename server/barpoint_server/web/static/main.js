// The frame of the page, and the view that the address names.

import { isPublished, news, send, sessionChanged } from "./base/api.js";
import { Failure, useAction } from "./base/forms.js";
import { html } from "./base/html.js";
import { Missing, name } from "./base/parts.js";
import { useDocument, useSignal } from "./base/reading.js";
import { leaveAndRestore } from "./base/scrolling.js";
import { FrontPage } from "./contest/front.js";
import { OwnPage } from "./contest/own.js";
import { SignIn, hasNewToken } from "./contest/sign-in.js";
import { TeamPage } from "./contest/team.js";
import { Home } from "./home.js";
import { HostPage } from "./host/page.js";
import { MatchPage } from "./match/page.js";
import { PlayPage } from "./play/page.js";
import { TournamentPage } from "./tournament/page.js";
import { Projector } from "./tournament/show.js";
import { render, useState } from "./vendor/preact.js";

/** @param {ViewProps} props */
function Start(props) {
  const isFront = props.session.contest && !Object.values(props.filters).some(Boolean);
  return html`<${isFront ? FrontPage : Home} ...${props} />`;
}

const VIEWS = new Map(
  Object.entries({
    "": Start,
    rulings: FrontPage,
    matches: Home,
    match: MatchPage,
    tournament: TournamentPage,
    show: Projector,
    team: TeamPage,
    ...(!isPublished && { "sign-in": SignIn, me: OwnPage, host: HostPage, play: PlayPage }),
  }),
);

function readAddress() {
  const [path, search] = location.hash.replace(/^#\/?/, "").split("?");
  const [view, ...parts] = path.split("/");
  const filters = Object.fromEntries(new URLSearchParams(search));
  try {
    return { view, parts: parts.map(decodeURIComponent), filters, visit: Math.random() };
  } catch {
    return { view: "?", parts: [], filters, visit: 0 }; // a % that starts no escape
  }
}

/** @param {{ session: Session, view: string }} props */
function Navigation({ session, view }) {
  const signOut = useAction(async () => {
    await send("sign-out", {});
    sessionStorage.clear();
    sessionChanged();
  });
  const signedIn = session.host || session.team !== null;
  const isOpen = signedIn || !session.private;
  /** @type {(to: string, text: Markup) => Markup} */
  const link = (to, text) =>
    html`<a href="#/${to}" aria-current=${view === to && "page"}>${text}</a>`;
  return html`<nav aria-label="Site">
    ${session.contest && link("", "Contest")}
    ${isOpen && link(session.contest ? "matches" : "", "Matches")}
    ${isOpen && session.referee && link("play", "Play")}
    ${session.team && session.takes_teams && link("me", "My team")}
    ${session.host && session.referee && link("host", "Host")}
    ${!signedIn && session.referee && link("sign-in", "Sign in")}
    ${signedIn && html`<button onClick=${signOut.run} title=${session.team ?? "The host"}>Sign out</button>`}
    <${Failure} error=${signOut.error} />
  </nav>`;
}

function Page() {
  const [address, setAddress] = useState(readAddress);
  const [connected, setConnected] = useState(true);
  /** @type {import("./base/reading.js").Reading<Session>} */
  const { data: session, error, reload } = useDocument("session", { everyMs: 15_000 });
  useSignal((signal) => {
    const follow = () => {
      leaveAndRestore();
      setAddress(readAddress());
      document.querySelector("main")?.focus({ preventScroll: true });
    };
    /** @param {Event} event */
    const note = (event) => setConnected(/** @type {CustomEvent} */ (event).detail);
    leaveAndRestore();
    addEventListener("hashchange", follow, { signal });
    news.addEventListener("session", reload, { signal });
    news.addEventListener("connection", note, { signal });
  }, []);

  const isShutOut = session?.private && !session.host && !session.team;
  const view = isShutOut || hasNewToken() ? "sign-in" : address.view;
  const View = VIEWS.get(view);
  const missing = session ? new Error("there is no such page") : error;
  return html`<div data-view=${view}>
    <header class="site">
      <a class="home" href="#/">
        <img src="icon.svg" alt="" width="26" height="26" />${name(session?.contest ?? "Barpoint")}
      </a>
      <span id="connection" role="status">${!connected && "Reconnecting…"}</span>
      ${session && html`<${Navigation} session=${session} view=${view} />`}
    </header>
    <main tabindex="-1">
      ${
        session && View
          ? html`<${View} key=${address.visit} ...${address} session=${session} />`
          : html`<${Missing} error=${missing} />`
      }
    </main>
    ${
      isPublished &&
      html`<footer>
      This site is a published record. <code>barpoint verify FOLDER</code> checks a copy of all the
      files in its <a href="manifest.json">manifest</a>, and prints their fingerprint.
    </footer>`
    }
  </div>`;
}

const frame = /** @type {Element} */ (document.getElementById("page"));
frame.replaceChildren(); // a published site says there why it may not have started
render(html`<${Page} />`, frame);
