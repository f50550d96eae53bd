// Signing in, and which screen the address shows.

import { call, hasToken, Refusal, type Session, setToken } from "./api";
import { h, refill } from "./dom";
import { showEditor } from "./editor";
import { showImports } from "./imports";
import { confirmed, empty, link, type Screen, trouble } from "./parts";
import { showRun, showRuns } from "./runs";
import { showTables } from "./tables";

const bar = h("header", { class: "top" });
const main = h("main", { tabindex: -1 });
let current: { screen: Screen; hash: string } | undefined;
let leaving = new AbortController();

function leave(): AbortSignal {
  leaving.abort();
  leaving = new AbortController();
  current = undefined;
  return leaving.signal;
}

function signIn(): void {
  leave();
  const token = h("input", { type: "password", id: "token", autocomplete: "off", required: true });
  const submit = (event: Event) => {
    event.preventDefault();
    setToken(token.value.trim().replace(/.*token=/, ""));
    navigate();
  };
  document.title = "Sign in · quern";
  refill(bar, h("span", { class: "brand" }, "quern"));
  refill(
    main,
    h(
      "form",
      { class: "card narrow", onsubmit: submit },
      h("h1", {}, "Sign in"),
      hasToken() &&
        trouble(
          "That token is not valid, or no longer is. The server's own link changes with each start.",
        ),
      h(
        "div",
        { class: "field" },
        h("label", { for: "token" }, "Token"),
        token,
        h(
          "small",
          {},
          "Open the link that the server printed, or ask its owner for a token from ",
          h("code", {}, "quern token add"),
          ".",
        ),
      ),
      h("button", { class: "primary" }, "Sign in"),
    ),
  );
  token.focus();
}

async function show(screen: Screen, [section, name, part, id]: string[]): Promise<void> {
  if (section === "tables") return showTables(screen, name);
  if (section === "new") return showEditor(screen);
  if (section && section !== "imports")
    return refill(
      screen.root,
      empty("There is no such page", link("imports", "Go to the imports", "button")),
    );
  if (!name) return showImports(screen);
  if (part === "edit" || part === "copy") return showEditor(screen, name, part === "copy", id);
  return id ? showRun(screen, name, id) : showRuns(screen, name);
}

function showBar(session: Session, isAtTables: boolean): void {
  const signOut = () => {
    sessionStorage.clear();
    signIn();
  };
  refill(
    bar,
    h("span", { class: "brand" }, "quern"),
    h(
      "nav",
      { "aria-label": "Main" },
      h("a", { href: "#/imports", "aria-current": !isAtTables && "page" }, "Imports"),
      h("a", { href: "#/tables", "aria-current": isAtTables && "page" }, "Tables"),
    ),
    h("span", { class: "faint" }, session.name),
    h("button", { onclick: signOut }, "Sign out"),
  );
}

async function navigate(): Promise<void> {
  const { hash } = location;
  if (current?.screen.hasUnsaved?.()) {
    history.replaceState(null, "", current.hash);
    if (
      !(await confirmed(
        "Leave without saving?",
        "Your changes to this import would be lost.",
        "Leave",
      ))
    )
      return;
    history.replaceState(null, "", hash);
  }
  if (!hasToken()) return signIn();
  const gone = leave();
  const root = h("div");
  try {
    const session = await call<Session>("GET", "session");
    if (gone.aborted) return;
    const path = hash.split("/").slice(1).map(decodeURIComponent);
    current = { screen: { root, session, gone }, hash };
    showBar(session, path[0] === "tables");
    refill(main, root);
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
    await show(current.screen, path);
  } catch (error) {
    if (!gone.aborted && !(error instanceof Refusal && error.status === 401)) {
      refill(main, trouble(error), h("button", { onclick: navigate }, "Try again"));
    }
  }
}

const given = new URLSearchParams(location.search).get("token");
if (given) {
  setToken(given);
  history.replaceState(null, "", location.pathname + location.hash);
}
document.body.append(bar, main);
addEventListener("hashchange", navigate);
addEventListener("signedout", signIn);
addEventListener(
  "beforeunload",
  (event) => current?.screen.hasUnsaved?.() && event.preventDefault(),
);
navigate();
