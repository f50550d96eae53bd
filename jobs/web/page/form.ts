// The editor's fields. Each edits the draft, and has a place for its mistakes.

import type { Draft, Problem } from "./api";
import { type Child, h, refill } from "./dom";
import { capital } from "./words";

type Control = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;
type Choices = [value: string, label: string][];

export interface Extras {
  help?: Child;
  hint?: string;
  wide?: boolean;
  suggestions?: string[];
}

export function parts(text: string, separator: string): string[] {
  return text
    .split(separator)
    .map((part) => part.trim())
    .filter(Boolean);
}

export class Form {
  private readonly slots = new Map<string, { control: HTMLElement; message: HTMLElement }>();
  private readonly loaders: (() => void)[] = [];
  private readonly touched = new Set<string>();

  constructor(
    readonly draft: Draft,
    private readonly onChange: () => void,
  ) {}

  values(option: string): string[] {
    return this.draft.options[option] ?? [];
  }

  set(option: string, values: string[]): void {
    if (values.some(Boolean)) this.draft.options[option] = values;
    else delete this.draft.options[option];
  }

  /** After any change of the draft. */
  changed(): void {
    this.load();
    this.onChange();
  }

  /** `load` shows the draft, now and after each change. */
  watch(load: () => void): void {
    this.loaders.push(load);
    load();
  }

  /** Shown only while `isShown`. */
  when(isShown: () => boolean, ...children: Child[]): HTMLElement {
    const box = h("div", { class: "contents" }, children);
    this.watch(() => {
      box.hidden = !isShown();
    });
    return box;
  }

  /** `key` is the field of the problems that it shows. */
  field(
    key: string,
    label: string,
    control: Control,
    get: () => string,
    set: (text: string) => void,
    extras: Extras = {},
  ): HTMLElement {
    const id = `field-${key}`;
    control.id = id;
    if (extras.hint) control.setAttribute("placeholder", extras.hint);
    if (extras.suggestions) control.setAttribute("list", `${id}-list`);
    control.addEventListener("input", () => {
      this.touched.add(key);
      set(control.value);
      this.changed();
    });
    this.watch(() => {
      const value = get();
      if (
        control instanceof HTMLSelectElement &&
        ![...control.options].some((each) => each.value === value)
      ) {
        control.append(h("option", { value }, value));
      }
      if (control !== document.activeElement) control.value = value;
    });
    return h(
      "div",
      { class: extras.wide ? "field wide" : "field" },
      h("label", { for: id }, label),
      control,
      extras.suggestions &&
        h(
          "datalist",
          { id: `${id}-list` },
          extras.suggestions.map((value) => h("option", { value })),
        ),
      this.slot(key, control),
      extras.help && h("small", { id: `${id}-help` }, extras.help),
    );
  }

  slot(key: string, control: HTMLElement): HTMLElement {
    const message = h("div", { id: `problem-${key}`, class: "problem", "aria-live": "polite" });
    control.setAttribute("aria-describedby", `problem-${key} field-${key}-help`);
    this.slots.set(key, { control, message });
    return message;
  }

  text(
    key: string,
    label: string,
    get: () => string,
    set: (text: string) => void,
    extras?: Extras,
    type = "text",
  ): HTMLElement {
    return this.field(
      key,
      label,
      h("input", { type, spellcheck: "false", autocomplete: "off" }),
      get,
      set,
      extras,
    );
  }

  select(
    key: string,
    label: string,
    choices: Choices,
    get: () => string,
    set: (text: string) => void,
    extras?: Extras,
  ): HTMLElement {
    const options = choices.map(([value, text]) => h("option", { value }, text));
    return this.field(key, label, h("select", {}, options), get, set, extras);
  }

  /** For an option that has one value, or a list with commas. */
  option(key: string, label: string, extras?: Extras): HTMLElement {
    return this.text(
      key,
      label,
      () => this.values(key).join(","),
      (text) => this.set(key, [text]),
      extras,
    );
  }

  choice(key: string, label: string, choices: Choices, extras?: Extras): HTMLElement {
    return this.select(
      key,
      label,
      choices,
      () => this.values(key)[0] ?? "",
      (text) => this.set(key, [text]),
      extras,
    );
  }

  /** For an option that repeats: a value a line. */
  lines(
    key: string,
    label: string,
    extras?: Extras,
    set = (values: string[]) => this.set(key, values),
  ): HTMLElement {
    const box = h("textarea", { rows: 1, spellcheck: "false" });
    return this.field(
      key,
      label,
      box,
      () => this.values(key).join("\n"),
      (text) => set(parts(text, "\n")),
      extras,
    );
  }

  /** Returns those that have no field. Unless it `showsAll`, one that is merely unfilled is spared. */
  show(problems: Problem[], showsAll: boolean): Problem[] {
    for (const [key, { control, message }] of this.slots) {
      const isUnfilled =
        !showsAll && !this.touched.has(key) && "value" in control && control.value === "";
      const problem = problems.find(
        ({ field }) => field === key && !(isUnfilled && ["name", "inputs", "into"].includes(key)),
      );
      control.setAttribute("aria-invalid", String(Boolean(problem)));
      refill(message, problem && this.explain(problem));
      if (problem) control.closest("details")?.setAttribute("open", "");
    }
    return problems.filter(({ field }) => !this.slots.has(field));
  }

  focus(field: string): void {
    this.slots.get(field)?.control.focus();
  }

  explain({ field, message, remedies }: Problem): Child {
    const usable = remedies.filter(
      ({ option, value }) =>
        option === "rejects" ||
        (this.slots.has(option) &&
          option !== "into" &&
          !this.values(option).includes(value) &&
          !/\b(N|NAME|TYPE|FILE|A,B)\b/.test(value)),
    );
    const apply = (option: string, value: string) => {
      const kept = ["null", "date_format", "type"].includes(option)
        ? this.values(option).filter(
            (each) => option !== "type" || each.split("=")[0] !== value.split("=")[0],
          )
        : [];
      if (option === "header") this.setHeader(value);
      else this.set(option, option === "rejects" ? ["rejects.csv"] : [...kept, value]);
      this.focus(field);
      this.changed();
    };
    return [
      h("span", {}, /^[a-z]+ /.test(message) ? capital(message) : message),
      usable.length > 0 &&
        h(
          "div",
          { class: "actions" },
          usable.map(({ option, value, label }) =>
            h(
              "button",
              { type: "button", "data-key": label, onclick: () => apply(option, value) },
              `Use ${label}`,
            ),
          ),
        ),
    ];
  }

  /** "true", "false", or empty text to have it found out. */
  setHeader(has: string): void {
    this.set("header", has === "true" ? ["true"] : []);
    this.set("no_header", has === "false" ? ["true"] : []);
  }

  private load(): void {
    for (const load of this.loaders) load();
  }
}
