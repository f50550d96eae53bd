import { call, type Import, importPath, type Run } from "./api";
import { type Child, h } from "./dom";
import {
  action,
  badge,
  confirmed,
  empty,
  follow,
  go,
  heading,
  link,
  listing,
  type Screen,
  when,
} from "./parts";
import { outcome, scheduleText } from "./words";

/** Starts a run, and shows it. */
export async function runNow(name: string, day = ""): Promise<void> {
  const run = await call<Run>("POST", `${importPath(name)}/runs`, { day });
  go(`${importPath(name)}/runs/${run.number}`);
}

export function actionsOf(own: Import, refresh: () => Promise<void>, isMain = false): Child {
  const path = importPath(own.name);
  if (!own.may_change) return link(`${path}/edit`, "Settings", "button");
  const remove = async () => {
    if (
      await confirmed(
        `Delete ${own.name}?`,
        "Its settings and its history go. Its table stays.",
        "Delete",
      )
    ) {
      await call("DELETE", path);
      go("imports");
      await refresh();
    }
  };
  return [
    own.is_running
      ? action("Stop", `${path} run`, () => call("POST", `${path}/stop`).then(refresh))
      : action("Run now", `${path} run`, () => runNow(own.name), isMain ? "primary" : ""),
    link(`${path}/edit`, "Edit", "button"),
    link(`${path}/copy`, "Copy", "button"),
    action("Delete", `${path} delete`, remove),
  ];
}

function lastResult({ name, last, fault }: Import): Child {
  if (fault) return [h("span", { class: "badge failed" }, "Unreadable"), h("small", {}, fault)];
  if (!last) return h("span", { class: "faint" }, "Has not run");
  return [
    h(
      "a",
      { href: `#/${importPath(name)}/runs/${last.number}`, "data-key": `${name} last` },
      badge(last),
    ),
    " ",
    when(last.ended || last.started),
    h("small", { class: "clipped" }, outcome(last)),
  ];
}

export function showImports(screen: Screen): void {
  const create = () => screen.session.may_create && link("new", "New import", "button primary");
  const none = () =>
    screen.session.may_create
      ? empty(
          "No imports yet",
          h("p", {}, "An import loads files into a table: now, or every night."),
          create(),
        )
      : empty(
          "No imports for you",
          h("p", {}, "An import's admin can name one of your groups as its viewers."),
        );
  const refresh: () => Promise<void> = follow(
    screen,
    () => call<Import[]>("GET", "imports"),
    (all) => [
      heading("Imports", null, all.length > 0 && create()),
      all.length === 0
        ? none()
        : h(
            "div",
            { class: "card" },
            listing(
              ["Import", "Table", "Schedule", "Last result", "Next run", "Actions#"],
              all.map((own) => [
                link(importPath(own.name), own.name, "strong"),
                h("code", {}, own.options.into?.[0]),
                scheduleText(own.schedule),
                lastResult(own),
                own.next ? when(own.next) : h("span", { class: "faint" }, "None"),
                h("div", { class: "actions" }, actionsOf(own, refresh)),
              ]),
            ),
          ),
    ],
  );
}
