// The preview's names and types, which are kept in the job's options `select` and `type`.

import type { Rows } from "./api";
import { type Child, h } from "./dom";
import type { Form } from "./form";
import { grid } from "./parts";

const TYPES = [
  "text",
  "int64",
  "int32",
  "int16",
  "int8",
  "float64",
  "float32",
  "bool",
  "date",
  "time",
  "timestamp",
  "instant",
];
const NAME = '"(?:[^"]|"")*"';
const ITEM = `(${NAME})(?: as (${NAME}))?`;

const quoted = (name: string) => `"${name.replaceAll('"', '""')}"`;
const plain = (name: string) => name.slice(1, -1).replaceAll('""', '"');
const itemOf = (from: string, to: string) =>
  to === from ? quoted(from) : `${quoted(from)} as ${quoted(to)}`;

/** What a column is stored as, or null if it is not. There is none if the selection is the user's own. */
function naming(select: string): ((column: string) => string | null) | undefined {
  const items = [...select.matchAll(new RegExp(ITEM, "g"))].map(
    ([, from = "", to = from]) => [plain(from), plain(to)] as const,
  );
  const names = new Map(items);
  if (new RegExp(`^(\\*( exclude \\(${NAME}(, ${NAME})*\\))?)?$`).test(select))
    return (column) => (names.has(column) ? null : column);
  return new RegExp(`^${ITEM}(, ${ITEM})*$`).test(select) && names.size === items.length
    ? (column) => names.get(column) ?? null
    : undefined;
}

// Unless a column is renamed, one that a later file adds is noticed, and not dropped.
function selection(names: [string, string | null][]): string {
  const dropped = names.filter(([, to]) => to === null).map(([from]) => quoted(from));
  if (names.every(([from, to]) => to === null || to === from))
    return dropped.length ? `* exclude (${dropped.join(", ")})` : "";
  return names.flatMap(([from, to]) => (to === null ? [] : [itemOf(from, to)])).join(", ");
}

const selectOf = (form: Form) => form.values("select")[0] ?? "";

export function storedAs(form: Form, column: string): string | null {
  return naming(selectOf(form))?.(column) ?? null;
}

function changeItems(form: Form, column: string, added: (isList: boolean) => string[]): void {
  const select = selectOf(form);
  if (!naming(select)) return;
  const isList = select.startsWith('"');
  const others = [...select.matchAll(new RegExp(ITEM, "g"))].filter(
    ([, from = ""]) => plain(from) !== column,
  );
  const items = [...others.map(([item]) => item), ...added(isList)].join(", ");
  form.set("select", [isList || !items ? items : `* exclude (${items})`]);
}

/** For a constant that has gone. */
export function forgetColumn(form: Form, column: string): void {
  changeItems(form, column, () => []);
}

/** For a new constant, which is stored under `name`, or not at all. */
export function addColumn(form: Form, column: string, name: string | null): void {
  changeItems(form, column, (isList) => {
    if (!isList) return name === null ? [quoted(column)] : [];
    return name === null ? [] : [itemOf(column, name)];
  });
}

export function previewGrid(form: Form, preview: Rows): HTMLElement {
  const nameOf = () => naming(selectOf(form));
  const isOf = (name: string) => (entry: string) => entry.slice(0, entry.lastIndexOf("=")) === name;
  const declared = (name: string) => form.values("type").find(isOf(name))?.split("=").pop() ?? "";
  const isOfFile = (entry: string) =>
    isOf("*")(entry) || preview.columns.some(({ name }) => isOf(name)(entry));
  const declare = (name: string, type: string) =>
    form.set("type", [
      ...form.values("type").filter((entry) => !isOf(name)(entry) && isOfFile(entry)),
      ...(type ? [`${name}=${type}`] : []),
    ]);

  const head = (index: number): Child => {
    const { name, type } = preview.columns[index] ?? { name: "", type: "" };
    const stored = nameOf()?.(name);
    const isKept = h("input", {
      type: "checkbox",
      checked: stored !== null,
      disabled: stored === undefined,
      "aria-label": `Store ${name}`,
      "data-key": `keep ${name}`,
    });
    const newName = h("input", {
      type: "text",
      value: stored ?? name,
      disabled: !stored,
      spellcheck: "false",
      "aria-label": `Name of ${name}`,
      "data-key": `name ${name}`,
    });
    const newType = h(
      "select",
      { "aria-label": `Type of ${name}`, "data-key": `type ${name}` },
      h("option", { value: "" }, declared(name) ? "Find out" : `${type} (found)`),
      TYPES.map((each) => h("option", { value: each, selected: each === declared(name) }, each)),
    );
    const rename = () => {
      const own = isKept.checked ? newName.value.trim() || name : null;
      // The table's types cannot guide a renamed column, and a night's codes may all look like numbers.
      declare(
        name,
        declared(name) || (own !== null && own !== name && type === "text" ? type : ""),
      );
      form.set("select", [
        selection(
          preview.columns.map((each) => [
            each.name,
            each.name === name ? own : (nameOf()?.(each.name) ?? null),
          ]),
        ),
      ]);
      newName.disabled = !isKept.checked;
      form.changed();
    };
    isKept.addEventListener("change", rename);
    newName.addEventListener("change", rename);
    newType.addEventListener("change", () => {
      declare(name, newType.value);
      form.changed();
    });
    return h("div", { class: "column" }, isKept, newName, newType);
  };
  return grid(preview, "The first rows", head);
}
