// Signing in with a token, and signing a team up.

import { send, sessionChanged } from "../base/api.js";
import { Failure, copy, download, onValue, onValues, useAction, useDraft } from "../base/forms.js";
import { html } from "../base/html.js";
import { Empty, name, useTitle } from "../base/parts.js";
import { useState } from "../vendor/preact.js";

/**
 * A new team's, from its sign-up until the team says that it has kept it.
 * @type {{ name: string, token: string } | null}
 */
let newToken = null;

export const hasNewToken = () => newToken !== null;

/** @param {ViewProps} props */
export function SignIn({ session }) {
  const [, redraw] = useState({});
  const signIn = useAction(async (/** @type {Filters} */ fields) => {
    const { host } = await send("sign-in", fields);
    goOn(host ? session.referee && "#/host" : session.takes_teams && "#/me");
  });
  const signUp = useAction(async (/** @type {Filters} */ fields) => {
    newToken = await send("sign-up", fields);
    redraw({});
  });
  const [team, setTeam] = useDraft("team");
  useTitle("Sign in");
  if (newToken) return html`<${NewToken} ...${newToken} />`;
  if (session.needs_https && location.protocol !== "https:") {
    return html`<${Empty} what="This page takes no tokens, since they would travel in clear">
      The host must start it with --tls-cert and --tls-key, or with --insecure.
    <//>`;
  }
  const takesTeams = session.sign_up !== "closed";
  return html`<article class="entrance">
    <h1>${session.private ? "This competition is private" : "Sign in"}</h1>
    <form class="panel" onSubmit=${onValues(signIn.run)}>
      <h2>${takesTeams ? "With your token" : "Give the token that you have from the host"}</h2>
      <label>Token<input name="token" type="password" required autocomplete="current-password" /></label>
      <${Failure} error=${signIn.error} />
      <button class="primary" aria-busy=${signIn.busy}>Sign in</button>
      <p class="muted">The host signs in with the admin token.</p>
    </form>
    ${
      takesTeams &&
      html`<form class="panel" onSubmit=${onValues(signUp.run)}>
      <h2>As a new team</h2>
      <label>Team name<input name="name" required value=${team} onInput=${onValue(setTeam)} autocomplete="off" /></label>
      ${session.sign_up === "code" && html`<label>The host's code<input name="code" required autocomplete="off" /></label>`}
      <${Failure} error=${signUp.error} />
      <button class="primary" aria-busy=${signUp.busy}>Sign up</button>
      <p class="muted">Everyone sees the name, and it cannot be changed.</p>
    </form>`
    }
  </article>`;
}

/**
 * Someone who came for another view stays with that.
 * @param {string | false | null} usual
 */
function goOn(usual) {
  if (location.hash.startsWith("#/sign-in")) location.replace(usual || "#/");
  sessionChanged();
}

/** @param {{ name: string, token: string }} props */
function NewToken({ name: team, token }) {
  const [copied, setCopied] = useState("");
  const done = () => {
    newToken = null;
    location.replace("#/me?new");
    sessionChanged();
  };
  return html`<article class="entrance">
    <h1>${name(team)} is signed up</h1>
    <div class="panel">
      <p>This is your team's token. It is shown only now: keep it, and share it with your team alone.</p>
      <p><code class="token">${token}</code></p>
      <div class="buttons">
        <button onClick=${async () => setCopied((await copy(token)) ? "Copied." : "Select it, and copy it.")}>Copy</button>
        <button onClick=${() => download("barpoint-token.txt", `${token}\n`)}>Download</button>
        <button class="primary" onClick=${done}>I have kept it</button>
      </div>
      <p role="status" class="muted">${copied}</p>
    </div>
  </article>`;
}
