// What the screens are made of.

import { Refusal, type Rows, type Run, type Session } from "./api";
import { type Child, h, refill } from "./dom";
import { capital, fromNow, moment } from "./words";

export interface Screen {
  root: HTMLElement;
  session: Session;
  /** Aborts when another screen takes its place. */
  gone: AbortSignal;
  /** While this says so, leaving needs a confirmation. */
  hasUnsaved?: () => boolean;
}

export function go(path: string): void {
  location.hash = `#/${path}`;
}

export function link(path: string, text: string, kind = ""): HTMLElement {
  return h("a", { href: `#/${path}`, class: kind, "data-key": `${path} ${text}` }, text);
}

export function heading(title: string, above: Child, ...actions: Child[]): HTMLElement {
  document.title = `${title} · quern`;
  return h(
    "header",
    { class: "heading" },
    h("div", {}, above && h("div", { class: "crumbs" }, above), h("h1", {}, title)),
    h("div", { class: "actions" }, actions),
  );
}

export function card(title: string, ...children: Child[]): HTMLElement {
  return h("section", { class: "card" }, h("h2", {}, title), children);
}

export function empty(title: string, ...text: Child[]): HTMLElement {
  return h("div", { class: "empty" }, h("h2", {}, title), text);
}

export function trouble(error: unknown): HTMLElement {
  return h(
    "div",
    { class: "trouble", role: "alert" },
    error instanceof Error ? error.message : String(error),
  );
}

export function badge(run: Run): HTMLElement {
  return h(
    "span",
    { class: `badge ${run.state}` },
    run.state === "running" && run.stop_asked ? "Stopping" : capital(run.state),
  );
}

export function when(seconds: number): HTMLElement {
  return h("time", { title: moment(seconds) }, fromNow(seconds));
}

export function facts(pairs: [string, Child][]): HTMLElement {
  return h(
    "dl",
    { class: "facts" },
    pairs.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );
}

/** A heading that ends in "#" is of numbers. */
export function listing(headings: string[], rows: Child[][]): HTMLElement {
  const kind = (column: number) => (headings[column]?.endsWith("#") ? "number" : undefined);
  return h(
    "div",
    { class: "scroller" },
    h(
      "table",
      {},
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          headings.map((text, column) =>
            h("th", { scope: "col", class: kind(column) }, text.replace(/#$/, "")),
          ),
        ),
      ),
      h(
        "tbody",
        {},
        rows.map((row) =>
          h(
            "tr",
            {},
            row.map((cell, column) => h("td", { class: kind(column) }, cell)),
          ),
        ),
      ),
    ),
  );
}

export function isNumber(type: string): boolean {
  return /^(int|float)/.test(type);
}

/** `head` replaces a column's name and type. */
export function grid(
  { columns, rows }: Rows,
  label: string,
  head?: (column: number) => Child,
): HTMLElement {
  const kinds = columns.map(({ type }) => (isNumber(type) ? "number" : undefined));
  const cell = (text: string | null, column: number) =>
    h(
      "td",
      { class: kinds[column] },
      text === null
        ? h("i", { class: "faint" }, "null")
        : text.length > 300
          ? `${text.slice(0, 300)}…`
          : text,
    );
  return h(
    "div",
    { class: "scroller grid", tabindex: 0, role: "region", "aria-label": label },
    h(
      "table",
      {},
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          columns.map(({ name, type }, column) =>
            h(
              "th",
              { scope: "col", class: kinds[column] },
              head ? head(column) : [name, h("small", {}, type)],
            ),
          ),
        ),
      ),
      h(
        "tbody",
        {},
        rows.map((row) => h("tr", {}, row.map(cell))),
      ),
    ),
  );
}

/** Resolves to whether the user has chosen `action`. */
export function confirmed(title: string, text: string, action?: string): Promise<boolean> {
  const dialog = h(
    "dialog",
    { "aria-label": title },
    h("h2", {}, title),
    h("p", {}, text),
    h(
      "div",
      { class: "actions" },
      h("button", { autofocus: true, onclick: () => dialog.close() }, action ? "Cancel" : "Close"),
      action && h("button", { class: "danger", onclick: () => dialog.close("yes") }, action),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    }),
  );
}

/** A button whose work may fail, which it then tells. */
export function action(
  text: string,
  key: string,
  work: () => Promise<unknown>,
  kind = "",
): HTMLElement {
  const tell = (error: Error) => confirmed("That did not work", capital(error.message));
  return h(
    "button",
    { type: "button", class: kind, "data-key": key, onclick: () => work().catch(tell) },
    text,
  );
}

/** Keeps a screen up to date. Returns what loads it at once. */
export function follow<Data>(
  screen: Screen,
  load: () => Promise<Data>,
  draw: (data: Data) => Child,
): () => Promise<void> {
  const alarm = h("div");
  const content = h("div", {}, h("p", { class: "faint" }, "Loading…"));
  refill(screen.root, alarm, content);
  let shown = "";
  let latest = 0;
  let timer = 0;
  const refresh = async () => {
    const own = ++latest;
    clearTimeout(timer);
    try {
      const data = await load();
      const state = JSON.stringify([data, Math.floor(Date.now() / 30_000)]);
      if (own !== latest || screen.gone.aborted) return;
      // Drawing anew would undo a selection of text.
      if (state !== shown) refill(content, draw(data));
      shown = state;
      refill(alarm);
    } catch (error) {
      const problem = trouble(error);
      if (alarm.textContent !== problem.textContent) refill(alarm, problem);
      if (!shown || (error instanceof Refusal && error.status === 404)) {
        shown = "";
        refill(content);
      }
    }
    if (own === latest && !screen.gone.aborted) timer = window.setTimeout(refresh, 1000);
  };
  screen.gone.addEventListener("abort", () => clearTimeout(timer));
  refresh();
  return refresh;
}
