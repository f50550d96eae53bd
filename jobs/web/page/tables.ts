import { call, importPath, type Rows, type Table } from "./api";
import { chart } from "./chart";
import { type Child, h, refill } from "./dom";
import { card, empty, facts, grid, heading, link, listing, type Screen, trouble } from "./parts";
import { counted, moment, number, size } from "./words";

function results(result: Rows): Child {
  const shown = result.rows.slice(0, 500);
  const total = result.is_cut_short
    ? `The result was cut after ${counted(result.rows.length, "row")}`
    : counted(result.rows.length, "row");
  return [
    grid({ ...result, rows: shown }, "The result"),
    h(
      "p",
      { class: "faint", role: "status" },
      total,
      shown.length < result.rows.length && `; the first ${shown.length} are listed`,
      ".",
    ),
    chart(result),
  ];
}

function sqlBox(table: Table): HTMLElement {
  const key = `sql ${table.name}`;
  const text = h("textarea", { class: "sql", rows: 3, spellcheck: "false", "aria-label": "SQL" });
  text.value = sessionStorage.getItem(key) ?? `select * from ${table.quoted_name} limit 100`;
  const place = h("div");
  let latest = 0;
  const run = async () => {
    if (!text.value.trim()) return text.focus();
    const own = ++latest;
    sessionStorage.setItem(key, text.value);
    refill(place, h("p", { class: "faint", role: "status" }, "Running…"));
    const shown = await call<Rows>("POST", "sql", { sql: text.value }).then(results, trouble);
    if (own === latest) refill(place, shown);
  };
  text.addEventListener(
    "keydown",
    (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run(),
  );
  return card(
    "Query",
    text,
    h(
      "div",
      { class: "actions" },
      h("button", { class: "primary", onclick: run }, "Run query"),
      h(
        "span",
        { class: "faint" },
        "Or Ctrl+Enter. It can only read, and may join any of these tables.",
      ),
    ),
    place,
  );
}

function details(table: Table): Child {
  const own = table.facts;
  if (!own) return trouble(table.fault);
  const versions = table.versions.map((each) => [
    each.version,
    link(`${importPath(each.import)}/runs/${each.run}`, moment(each.ended)),
    number(each.rows),
  ]);
  return [
    h(
      "div",
      { class: "card" },
      facts([
        ["Folder", h("code", {}, table.path)],
        ["Rows", number(own.rows)],
        ["Size", size(own.bytes)],
        ["Version", own.version],
        [
          own.sort_by.length ? "Sorted by" : "Key",
          [...own.key, ...own.sort_by].join(", ") || "None",
        ],
        [
          "Filled by",
          table.imports.map((name, i) => [i > 0 && ", ", link(importPath(name), name)]),
        ],
      ]),
    ),
    sqlBox(table),
    h(
      "div",
      { class: "thirds" },
      card(
        "Columns",
        listing(
          ["Name", "Type"],
          own.columns.map(({ name, type }) => [name, type]),
        ),
      ),
      card(
        "Partitions",
        listing(
          ["Partition", "Rows#", "Size#", "Files#"],
          own.partitions.map((part) => [
            part.name || "All rows",
            number(part.rows),
            size(part.bytes),
            part.files,
          ]),
        ),
        own.partition_count > own.partitions.length &&
          h(
            "p",
            { class: "faint" },
            `The first ${own.partitions.length} of ${number(own.partition_count)}.`,
          ),
      ),
      card(
        "Versions",
        versions.length
          ? listing(["Version", "Made", "Imported#"], versions)
          : h("p", { class: "faint" }, "No run here has made one."),
      ),
    ),
  ];
}

export async function showTables(screen: Screen, name?: string): Promise<void> {
  const tables = await call<Table[]>("GET", "tables");
  const chosen = name === undefined ? tables[0] : tables.find((table) => table.name === name);
  const tab = (table: Table) =>
    h(
      "a",
      {
        href: `#/tables/${encodeURIComponent(table.name)}`,
        "aria-current": table === chosen && "page",
      },
      table.name,
    );
  refill(
    screen.root,
    heading("Tables", null),
    tables.length === 0
      ? empty(
          "No tables yet",
          h("p", {}, "An import's first run makes its table."),
          link("imports", "Go to the imports", "button"),
        )
      : [
          h("nav", { class: "tabs", "aria-label": "Tables" }, tables.map(tab)),
          chosen ? details(chosen) : trouble("There is no such table."),
        ],
  );
}
