// The editor's fields, by section.

import { call, type Session } from "./api";
import { addColumn, forgetColumn, storedAs } from "./columns";
import { type Child, h, refill } from "./dom";
import { type Form, parts } from "./form";
import { card } from "./parts";
import { capital, WEEKDAYS } from "./words";

const DAY = "file_day";
const FIND_OUT: [string, string] = ["", "Find out"];

function fields(...children: Child[]): HTMLElement {
  return h("div", { class: "fields" }, children);
}

function more(title: string, isOpen: boolean, ...children: Child[]): HTMLElement {
  return h("details", { open: isOpen }, h("summary", {}, title), fields(children));
}

// A path's {file_day:PATTERN} is filled in from a constant, which comes and goes with it.
function sourceFields(form: Form, session: Session): Child {
  const isDay = (constant: string) => constant.startsWith(`${DAY}=`);
  const day = () =>
    form
      .values("constant")
      .find(isDay)
      ?.slice(DAY.length + 1) ?? "";
  const setDay = (value: string) =>
    form.set("constant", [
      ...(value ? [`${DAY}=${value}`] : []),
      ...form.values("constant").filter((each) => !isDay(each)),
    ]);
  const isDated = () => form.values("inputs").some((path) => path.includes(`{${DAY}`));
  // A path that is typed anew has no date for a while.
  let chosen = { day: "today()", stored: null as string | null };
  const setInputs = (paths: string[]) => {
    const wasDated = isDated();
    form.set("inputs", paths);
    if (wasDated && !isDated()) {
      chosen = { day: day(), stored: storedAs(form, DAY) };
      setDay("");
      forgetColumn(form, DAY);
    } else if (!wasDated && isDated()) {
      setDay(chosen.day);
      addColumn(form, DAY, chosen.stored);
    }
  };
  const suggest = async (path: string) => {
    const names = await call<string[]>("POST", "files", { path }).catch(() => []);
    const list = document.getElementById("field-inputs-list");
    if (list)
      refill(
        list,
        (names.length ? names : roots).map((value) => h("option", { value })),
      );
  };
  const roots = (session.folders ?? []).map((folder) => `${folder}/`);
  const others = () => form.values("inputs").slice(1);
  const help = [
    "A file, a folder or a glob",
    roots.length > 0 && [" in ", roots.map((root, i) => [i > 0 && " or ", h("code", {}, root)])],
    ". For a date in its name, write it as in ",
    h("code", {}, `prices_{${DAY}:yyyyMMdd}.csv`),
    ".",
    others().length > 0 && ` Its file also names ${others().join(", ")}.`,
  ];
  return [
    form.text(
      "inputs",
      "Source",
      () => form.values("inputs")[0] ?? "",
      (path) => {
        setInputs([path, ...others()]);
        suggest(path);
      },
      { wide: true, help, suggestions: roots, hint: "data/incoming/*.csv" },
    ),
    form.when(
      isDated,
      form.select(
        "day",
        "The date in the name is",
        [
          ["today()", "The day of the run"],
          ["today() - 1", "The day before"],
          [
            "today() - case weekday(today()) when 1 then 3 when 7 then 2 else 1 end",
            "The weekday before",
          ],
        ],
        day,
        setDay,
      ),
    ),
  ];
}

export function sourceSection(form: Form, session: Session, isNew: boolean): HTMLElement {
  const { draft } = form;
  const header = () =>
    form.values("header").length ? "true" : form.values("no_header").length ? "false" : "";
  const rare = [
    "header",
    "no_header",
    "names",
    "quote_char",
    "encoding",
    "decimal",
    "date_format",
    "null",
    "comment",
    "union",
    "schema",
  ];
  return card(
    "Source",
    fields(
      isNew &&
        form.text(
          "name",
          "Name",
          () => draft.name,
          (name) => {
            draft.name = name;
          },
          { hint: "prices" },
        ),
      sourceFields(form, session),
    ),
    fields(
      form.choice("input_format", "Format", [
        FIND_OUT,
        ["csv", "CSV or other text"],
        ["jsonl", "JSON Lines"],
        ["parquet", "Parquet"],
        ["records", "Binary records"],
      ]),
      form.choice("dialect", "Dialect", [
        FIND_OUT,
        ...["default", "trim", "rfc4180", "excel", "tdf", "mysql", "bpipe"].map(
          (name): [string, string] => [name, name],
        ),
      ]),
      form.option("delimiter", "Delimiter", {
        hint: "Find out",
        suggestions: [",", ";", "tab", "|"],
      }),
      form.option("skip", "Lines above", { hint: "Find out", help: "Skipped before the header" }),
      form.option("skip_footer", "Lines below", { hint: "0", help: "Skipped at each file's end" }),
    ),
    more(
      "More about reading",
      rare.some((option) => option in draft.options),
      form.select(
        "header",
        "Header",
        [FIND_OUT, ["true", "The first row"], ["false", "None"]],
        header,
        (has) => form.setHeader(has),
      ),
      form.option("names", "Names", { help: "For files with no header" }),
      form.option("quote_char", "Quote", { hint: '"' }),
      form.option("comment", "Comment", { help: "Lines that start with this are skipped" }),
      form.option("encoding", "Encoding", {
        hint: "UTF-8",
        suggestions: ["CP1252", "UTF-16", "GBK"],
      }),
      form.choice("decimal", "Decimal", [FIND_OUT, [".", "Point"], [",", "Comma"]]),
      form.lines("date_format", "Date format", { hint: "dd/MM/yyyy" }),
      form.lines("null", "Words for null", { help: "One a line" }),
      form.choice(
        "union",
        "Union",
        [
          ["", "No"],
          ["true", "Yes"],
        ],
        { help: "Fills columns that a file lacks" },
      ),
      form.option("schema", "Schema", { help: "A file of columns and checks" }),
    ),
  );
}

export function rowsSection(form: Form): HTMLElement {
  const setsAside = () => form.values("rejects").length > 0;
  const choose = (choice: string) => {
    form.set("rejects", [choice && "rejects.csv"]);
    form.set("max_rejects", [choice && "100"]);
  };
  const constants = () =>
    form.values("constant").flatMap((each) => /^([^=]*[^= ]) *=/.exec(each)?.[1] ?? []);
  const setConstants = (lines: string[]) => {
    const before = constants();
    form.set("constant", lines);
    for (const name of before) if (!constants().includes(name)) forgetColumn(form, name);
    for (const name of constants()) if (!before.includes(name)) addColumn(form, name, name);
  };
  return card(
    "Rows",
    fields(
      form.select(
        "rejects",
        "Bad rows",
        [
          ["", "Fail the run"],
          ["aside", "Set aside"],
        ],
        () => (setsAside() ? "aside" : ""),
        choose,
      ),
      form.when(
        setsAside,
        form.option("max_rejects", "Most bad rows", {
          hint: "No limit",
          help: "With more, the run fails",
        }),
      ),
      form.lines(
        "constant",
        "Constants",
        {
          hint: "feed='eod'",
          help: "A column of one value on each line",
          wide: true,
        },
        setConstants,
      ),
    ),
    more(
      "Filter and compute",
      ["where", "select", "type"].some((option) => option in form.draft.options),
      form.option("where", "Where", { hint: "volume > 0", wide: true }),
      form.option("select", "Columns", {
        hint: "*",
        help: "As in SQL. The preview's names write this",
        wide: true,
      }),
      form.lines("type", "Types", {
        hint: "close=float64",
        help: "The preview's types write this",
        wide: true,
      }),
    ),
  );
}

export function targetSection(form: Form): HTMLElement {
  return card(
    "Target",
    fields(
      form.option("into", "Table", {
        hint: "data/tables/prices",
        help: "A folder, which the first run makes",
        wide: true,
      }),
      form.choice(
        "mode",
        "Mode",
        [
          ["", "Safe"],
          ["append", "Append"],
          ["replace", "Replace"],
          ["upsert", "Upsert"],
        ],
        { help: modeHelp(form) },
      ),
      form.option("key", "Key", { hint: "symbol, date", help: "No two rows are equal in these" }),
      form.lines("partition", "Partition", {
        hint: "value:year(date)",
        help: "Up to three levels, one a line",
      }),
    ),
  );
}

function modeHelp(form: Form): HTMLElement {
  const texts: Record<string, string> = {
    append: "Adds rows. A file that is read twice is there twice",
    replace: "Replaces each partition that it writes to",
    upsert: "Replaces rows by their key, so a run may be repeated",
  };
  const help = h("span");
  form.watch(() =>
    refill(
      help,
      texts[form.values("mode")[0] ?? ""] ?? "Fails if a partition to write has rows already",
    ),
  );
  return help;
}

export function scheduleSection(form: Form, upcoming: HTMLElement): HTMLElement {
  const { schedule } = form.draft;
  let kind = schedule.at ? "daily" : schedule.every ? "every" : "";
  const choose = (chosen: string) => {
    kind = chosen;
    Object.assign(schedule, {
      at: kind === "daily" ? "02:30" : "",
      every: kind === "every" ? "1h" : "",
      days: [],
    });
  };
  // A field that is emptied is a mistake, and must not quietly end the schedule.
  const text = (
    key: "at" | "every" | "zone" | "retry_after",
    label: string,
    extras = {},
    type = "text",
  ) =>
    form.text(
      key,
      label,
      () => schedule[key].trim(),
      (value) => {
        schedule[key] = value || " ";
      },
      extras,
      type,
    );
  const boxes = WEEKDAYS.map((value) => h("input", { type: "checkbox", value }));
  const days = h(
    "fieldset",
    {
      class: "field wide days",
      onchange: () => {
        const chosen = boxes.filter((box) => box.checked).map((box) => box.value);
        if (chosen.length > 0) schedule.days = chosen.length < 7 ? chosen : [];
        form.changed();
      },
    },
    h("legend", {}, "On"),
    boxes.map((box) => h("label", {}, box, capital(box.value))),
  );
  form.watch(() => {
    for (const box of boxes)
      box.checked = schedule.days.length === 0 || schedule.days.includes(box.value);
  });
  return card(
    "Schedule",
    fields(
      form.select(
        "kind",
        "Runs",
        [
          ["", "By hand"],
          ["daily", "Daily"],
          ["every", "Every so often"],
        ],
        () => kind,
        choose,
      ),
      form.when(() => kind === "daily", text("at", "At", {}, "time")),
      form.when(() => kind === "every", text("every", "Every", { help: "Such as 15m or 6h" })),
      text("zone", "Time zone", {
        suggestions: Intl.supportedValuesOf("timeZone"),
        help: "It also decides a run's day",
      }),
      form.when(() => kind === "daily", days),
      form.when(
        () => kind !== "",
        form.text(
          "retries",
          "Retries",
          () => String(schedule.retries),
          (value) => {
            schedule.retries = Math.trunc(Number(value));
          },
          {},
          "number",
        ),
        form.when(() => schedule.retries > 0, text("retry_after", "Retry after")),
      ),
    ),
    upcoming,
  );
}

export function resourcesSection(form: Form, session: Session): HTMLElement {
  const { draft } = form;
  const named = (program: string, isThere?: boolean): [string, string] => [
    program,
    isThere === false ? `${program} (not found)` : program,
  ];
  const launch = (launcher: string) =>
    Object.assign(draft, { launcher, ranks: launcher === "local" ? 1 : Math.max(draft.ranks, 2) });
  return card(
    "Resources",
    fields(
      form.select(
        "launcher",
        "Started",
        [
          ["local", "On this machine"],
          named("mpirun", session.has_mpirun),
          named("sbatch", session.has_sbatch),
        ],
        () => draft.launcher,
        launch,
      ),
      form.when(
        () => draft.launcher !== "local",
        form.text(
          "ranks",
          "Ranks",
          () => String(draft.ranks),
          (value) => {
            draft.ranks = Math.trunc(Number(value));
          },
          {},
          "number",
        ),
      ),
      form.option("threads", "Threads", { hint: "All its CPUs", help: "Of each rank" }),
      form.option("memory", "Memory", { hint: "A share", help: "Of each rank, such as 4G" }),
    ),
  );
}

export function permissionsSection(form: Form, session: Session): HTMLElement {
  const { draft } = form;
  const groups = (key: "admins" | "viewers", label: string, help: string) =>
    form.text(
      key,
      label,
      () => draft[key].join(", "),
      (text) => {
        draft[key] = parts(text, ",");
      },
      { help, suggestions: session.all_groups ?? [] },
    );
  return card(
    "Permissions",
    fields(
      groups("admins", "Admin groups", "May edit, run, stop and delete it"),
      groups("viewers", "Viewer groups", "May see its runs and query its table"),
    ),
    h(
      "p",
      { class: "faint" },
      "Owners may do all. A person gets a token and groups from ",
      h("code", {}, "quern token add WORKSPACE NAME --groups A,B"),
      ".",
    ),
  );
}
