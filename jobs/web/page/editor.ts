import {
  type Check,
  call,
  type Draft,
  type Import,
  importPath,
  type Problem,
  Refusal,
  type Session,
} from "./api";
import { previewGrid } from "./columns";
import { h, refill } from "./dom";
import { Form } from "./form";
import { confirmed, go, heading, link, type Screen, trouble } from "./parts";
import {
  permissionsSection,
  resourcesSection,
  rowsSection,
  scheduleSection,
  sourceSection,
  targetSection,
} from "./sections";
import { moment } from "./words";

function blank(session: Session): Draft {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return {
    name: "",
    options: {},
    launcher: "local",
    ranks: 1,
    admins: session.is_owner ? [] : [...session.groups],
    viewers: [],
    schedule: { at: "", days: [], every: "", zone, retries: 0, retry_after: "10m" },
  };
}

class Editor {
  readonly form: Form;
  readonly upcoming = h("p", { class: "faint" });
  readonly rows = h("div");
  readonly alarm = h("div");
  readonly status = h("span", { class: "faint", role: "status" });
  readonly day = h("input", { type: "date", id: "preview-day", onchange: () => this.checkSoon() });
  saved: string;
  private latest = 0;
  private timer = 0;
  private hasTriedToSave = false;
  private shownRows = "";

  constructor(
    readonly draft: Draft,
    readonly isNew: boolean,
  ) {
    this.form = new Form(draft, () => this.checkSoon());
    this.saved = JSON.stringify(draft);
  }

  checkSoon(): void {
    clearTimeout(this.timer);
    this.status.textContent = "Checking…";
    this.latest++;
    this.timer = window.setTimeout(() => this.check(), 300);
  }

  /** Returns nothing if it could not check, or the draft has changed meanwhile. */
  async check(): Promise<Problem[] | undefined> {
    clearTimeout(this.timer);
    const own = ++this.latest;
    const answer = await call<Check>("POST", "check", {
      import: this.draft,
      is_new: this.isNew,
      day: this.day.value,
    }).catch((error: Error) => error);
    if (own !== this.latest) return undefined;
    this.status.textContent = "";
    if (answer instanceof Error) {
      refill(this.alarm, trouble(answer));
      return undefined;
    }
    this.showProblems(answer.problems);
    this.showRows(answer);
    refill(
      this.upcoming,
      answer.upcoming.length > 0 &&
        `Next: ${answer.upcoming.map((time) => moment(time, this.draft.schedule.zone)).join(" · ")}`,
    );
    return answer.problems;
  }

  async save(): Promise<void> {
    this.hasTriedToSave = true;
    const problems = await this.check();
    const first = problems?.find(({ blocks }) => blocks) ?? problems?.[0];
    if (!problems || first?.blocks) return this.form.focus(first?.field ?? "");
    if (
      first &&
      !(await confirmed("Save it, though a run would fail now?", first.message, "Save anyway"))
    ) {
      return this.form.focus(first.field);
    }
    try {
      await call(
        this.isNew ? "POST" : "PUT",
        this.isNew ? "imports" : importPath(this.draft.name),
        this.draft,
      );
      this.saved = JSON.stringify(this.draft);
      go(importPath(this.draft.name));
    } catch (error) {
      if (error instanceof Refusal && error.problems.length > 0) this.showProblems(error.problems);
      else refill(this.alarm, trouble(error));
    }
  }

  private showProblems(problems: Problem[]): void {
    const homeless = this.form.show(problems, this.hasTriedToSave);
    refill(
      this.alarm,
      homeless.map((each) =>
        h("div", { class: "trouble" }, `${each.field}: `, this.form.explain(each)),
      ),
    );
  }

  // It is not drawn anew for a new name, as the user may be typing the next.
  private showRows({ preview }: Check): void {
    const { select, type } = this.draft.options;
    const isTyping =
      this.rows.contains(document.activeElement) &&
      document.activeElement instanceof HTMLInputElement;
    const state = JSON.stringify([preview, type, select, this.form.values("inputs").length]);
    if (state === this.shownRows || (isTyping && preview)) return;
    this.shownRows = state;
    const why = this.form.values("inputs").length
      ? "There are no rows to show until the source can be read."
      : "Name a source, and its first rows show here.";
    refill(
      this.rows,
      preview
        ? [
            previewGrid(this.form, preview),
            h(
              "p",
              { class: "faint" },
              `The first rows of ${preview.inputs?.join("; ")}. Rename a column, change its type, or leave it out.`,
              preview.columns.some(({ type }) => type === "int64") &&
                " A table keeps the types of its first run: if a later file may have decimals or codes in an int64 column, choose float64 or text now.",
            ),
          ]
        : h("p", { class: "placeholder" }, why),
    );
  }
}

// It needs a table of its own, or each file would be stored twice.
function copyOf(stored: Import): Draft {
  const { into: _, ...options } = stored.options;
  return { ...stored, options, name: `${stored.name}-copy`, copy_of: stored.name };
}

export async function showEditor(
  screen: Screen,
  name?: string,
  isCopy = false,
  day = "",
): Promise<void> {
  const { session } = screen;
  const stored = name ? await call<Import>("GET", importPath(name)) : undefined;
  const isNew = !stored || isCopy;
  const mayChange = isNew ? session.may_create : stored.may_change;
  const editor = new Editor(stored ? (isCopy ? copyOf(stored) : stored) : blank(session), isNew);
  editor.day.value = day;
  const { form } = editor;
  const back = name ? importPath(name) : "imports";
  const preview = h(
    "section",
    { class: "card" },
    h(
      "div",
      { class: "bar" },
      h("h2", {}, "Preview"),
      form.when(
        () => form.values("constant").some((each) => each.includes("today")),
        h("label", { for: "preview-day" }, "As a run on"),
        editor.day,
      ),
    ),
    editor.rows,
  );
  const submit = (event: Event) => {
    event.preventDefault();
    editor.save();
  };
  refill(
    screen.root,
    heading(isNew ? "New import" : mayChange ? `Edit ${name}` : `Settings of ${name}`, [
      link("imports", "Imports"),
      name && [" / ", link(back, name)],
    ]),
    stored?.fault && trouble(`Its file cannot be read: ${stored.fault}`),
    !mayChange && h("div", { class: "notice" }, "You may see these settings, but not change them."),
    h(
      "form",
      { onsubmit: submit, novalidate: true },
      h(
        "fieldset",
        { disabled: !mayChange },
        sourceSection(form, session, isNew),
        mayChange && preview,
        rowsSection(form),
        targetSection(form),
        scheduleSection(form, editor.upcoming),
        resourcesSection(form, session),
        permissionsSection(form, session),
      ),
      mayChange &&
        h(
          "div",
          { class: "footer" },
          editor.alarm,
          h(
            "div",
            { class: "actions" },
            h("button", { class: "primary" }, "Save"),
            link(back, "Cancel", "button"),
            editor.status,
          ),
        ),
    ),
  );
  screen.hasUnsaved = () => JSON.stringify(editor.draft) !== editor.saved;
  if (mayChange) await editor.check();
}
