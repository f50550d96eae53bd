import {
  call,
  type Import,
  importPath,
  type Rows,
  type Run,
  type RunDetails,
  type Summary,
} from "./api";
import { type Child, h, refill } from "./dom";
import { actionsOf, runNow } from "./imports";
import {
  action,
  badge,
  card,
  empty,
  facts,
  follow,
  grid,
  heading,
  link,
  listing,
  type Screen,
  trouble,
} from "./parts";
import {
  capital,
  counted,
  moment,
  number,
  outcome,
  scheduleText,
  size,
  span,
  starter,
} from "./words";

function duration({ started, ended }: Run): string {
  return ended ? span(ended - started) : "";
}

export function showRuns(screen: Screen, name: string): void {
  const path = importPath(name);
  const load = () => Promise.all([call<Import>("GET", path), call<Run[]>("GET", `${path}/runs`)]);
  const day = h("input", { type: "date", "aria-label": "Day", "data-key": "day" });
  const runForDay = async () => (day.value ? runNow(name, day.value) : day.focus());
  const refresh: () => Promise<void> = follow(screen, load, ([own, runs]) => [
    heading(name, link("imports", "Imports"), actionsOf(own, refresh, true)),
    own.fault && trouble(`Its file cannot be read: ${own.fault}`),
    h(
      "div",
      { class: "card" },
      facts([
        ["Source", own.options.inputs?.map((input) => h("div", {}, h("code", {}, input)))],
        ["Table", h("code", {}, own.options.into?.[0])],
        ["Schedule", scheduleText(own.schedule)],
        ["Next run", own.next ? moment(own.next) : "None"],
      ]),
      own.may_change &&
        own.options.constant?.some((each) => each.includes("today")) &&
        h("div", { class: "actions day" }, day, action("Run for this day", "run day", runForDay)),
    ),
    runs.length === 0
      ? empty(
          "It has not run yet",
          h("p", {}, "Each run will show here, with its log and its rejected rows."),
        )
      : card(
          "Runs",
          listing(
            ["Run", "Result", "Started", "By", "For the day", "Took#", "Details"],
            runs.map((run) => [
              link(`${path}/runs/${run.number}`, `#${run.number}`, "strong"),
              badge(run),
              moment(run.started),
              starter(run),
              run.day,
              duration(run),
              h("span", { class: "clipped" }, outcome(run)),
            ]),
          ),
        ),
  ]);
}

function progress(run: RunDetails): Child {
  if (run.ranks.length === 0)
    return card("Progress", h("p", { class: "faint" }, "It is starting, or waits in the queue."));
  return card(
    "Progress",
    listing(
      ["Rank#", "Host", "Phase", "Done", "Rows read#", "Peak memory#"],
      run.ranks.map((rank) => [
        rank.rank,
        rank.host,
        rank.phase,
        [
          h("progress", { max: 1, value: rank.fraction, "aria-label": `Rank ${rank.rank}` }),
          ` ${Math.floor(100 * rank.fraction)}%`,
        ],
        number(rank.rows_read),
        size(rank.peak_memory),
      ]),
    ),
  );
}

function summary(own: Summary): Child {
  return card(
    "Summary",
    facts([
      ["Imported", counted(own.rows_written, "row")],
      ["Read", `${counted(own.rows_read, "row")}, ${size(own.bytes_read)}`],
      ...Object.entries(own.left_out).map(([why, rows]): [string, Child] => [
        capital(why),
        number(rows),
      ]),
      ...Object.entries(own.replaced).map(([column, values]): [string, Child] => [
        `Replaced in ${column}`,
        number(values),
      ]),
      ["Table", link("tables", `Version ${own.table_version}`)],
      ["Input", own.inputs.join("; ")],
    ]),
  );
}

function rejects(path: string): HTMLElement {
  const place = h("div");
  call<Rows>("GET", `${path}/rejects`).then(
    (rows) =>
      refill(
        place,
        rows.rows.length > 0 &&
          card(
            "Rejected rows",
            grid(rows, "Rejected rows", (column) => rows.columns[column]?.name),
            rows.is_cut_short &&
              h("p", { class: "faint" }, "These are the first 200. The run's folder has them all."),
          ),
      ),
    (error) => refill(place, trouble(error)),
  );
  return place;
}

/** As a shell takes it. */
function quoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function showRun(screen: Screen, name: string, id: string): void {
  const path = `${importPath(name)}/runs/${encodeURIComponent(id)}`;
  const load = () =>
    Promise.all([call<Import>("GET", importPath(name)), call<RunDetails>("GET", path)]);
  let rejected: HTMLElement | undefined;
  const refresh: () => Promise<void> = follow(screen, load, ([own, run]) => {
    const isRunning = run.state === "running";
    if (run.has_rejects && !isRunning) rejected ??= rejects(path);
    const stop = () => call("POST", `${importPath(name)}/stop`).then(refresh);
    return [
      heading(
        `Run #${run.number}`,
        [link("imports", "Imports"), " / ", link(importPath(name), name)],
        own.may_change && [
          isRunning
            ? action("Stop", "run", stop)
            : action(
                `Run ${run.ended ? "again " : ""}for ${run.day}`,
                "run",
                () => runNow(name, run.day),
                run.state === "succeeded" ? "" : "primary",
              ),
          link(`${importPath(name)}/edit/${run.day}`, "Edit", "button"),
        ],
      ),
      h(
        "div",
        { class: "card" },
        facts([
          ["Result", h("span", { role: "status" }, badge(run))],
          [run.ended || isRunning ? "Started" : "Due", moment(run.started)],
          ["By", starter(run)],
          ["For the day", run.day],
          ["Took", duration(run) || "–"],
        ]),
      ),
      run.message &&
        (run.state === "failed"
          ? trouble(run.message)
          : h("div", { class: "notice" }, `${capital(run.message)}.`)),
      isRunning && progress(run),
      run.summary && summary(run.summary),
      rejected,
      run.log && card("Log", h("pre", { tabindex: 0, "data-key": "log" }, run.log)),
      Boolean(run.command?.length) &&
        card("The command, run in the workspace", h("pre", {}, run.command?.map(quoted).join(" "))),
    ];
  });
}
