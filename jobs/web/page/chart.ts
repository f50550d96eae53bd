// A result as lines along dates or numbers, or as bars for texts.

import type { Rows } from "./api";
import { type Child, h, refill, svg } from "./dom";
import { isNumber } from "./parts";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [1000, 320, 72, 40, 12, 28];
const MOST_LINES = 7;
const MOST_BARS = 40;

interface Point {
  label: string;
  x: number;
  y: number;
}

function position(text: string, type: string): number {
  if (isNumber(type)) return Number(text);
  const moment = type === "time" ? `1970-01-01T${text}` : text.replace(" ", "T");
  return Date.parse(type === "date" || type === "instant" ? moment : `${moment}Z`);
}

function ticks(low: number, high: number): number[] {
  const rough = (high - low || Math.abs(high) || 1) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.floor(low / step);
  const count = Math.min(Math.max(Math.ceil(high / step) - first, 1), 8);
  return Array.from({ length: count + 1 }, (_, i) => Number(((first + i) * step).toPrecision(15)));
}

function scale(low: number, high: number, from: number, to: number): (value: number) => number {
  return (value) =>
    high > low ? from + ((value - low) / (high - low)) * (to - from) : (from + to) / 2;
}

function xLabel(x: number, text: string, most: number): Child {
  return svg(
    "text",
    { x, y: HEIGHT - 8, "text-anchor": "middle" },
    text.length > most ? `${text.slice(0, most - 1)}…` : text,
  );
}

function bars(points: Point[], y: (value: number) => number): Child {
  const room = (WIDTH - LEFT - RIGHT) / points.length;
  const width = Math.min(room * 0.7, 64);
  return points.map((point, i) => {
    const middle = LEFT + room * (i + 0.5);
    return [
      svg(
        "rect",
        {
          class: "series0",
          x: middle - width / 2,
          width,
          y: Math.min(y(0), y(point.y)),
          height: Math.abs(y(point.y) - y(0)),
        },
        svg("title", {}, `${point.label}: ${point.y}`),
      ),
      xLabel(middle, point.label, Math.max(Math.floor(room / 7), 2)),
    ];
  });
}

function lines(series: Point[][], y: (value: number) => number): Child {
  const all = series.flat().sort((a, b) => a.x - b.x);
  const x = scale(all[0]?.x ?? 0, all.at(-1)?.x ?? 0, LEFT, WIDTH - RIGHT);
  let free = 0;
  const labelled = all.filter((point) => {
    const fits = x(point.x) >= free;
    free = fits ? x(point.x) + 160 : free;
    return fits;
  });
  return [
    labelled.map((point) => xLabel(x(point.x), point.label, 19)),
    series.map((points, i) =>
      svg(
        "g",
        { class: `series${i}` },
        svg("polyline", {
          points: points
            .sort((a, b) => a.x - b.x)
            .map((point) => `${x(point.x)},${y(point.y)}`)
            .join(" "),
        }),
        points.length <= 60 &&
          points.map((point) =>
            svg(
              "circle",
              { cx: x(point.x), cy: y(point.y), r: 3 },
              svg("title", {}, `${point.label}: ${point.y}`),
            ),
          ),
      ),
    ),
  ];
}

function picture({ columns, rows }: Rows, across: number, up: number, split: number): Child {
  const type = columns[across]?.type ?? "text";
  const isBars = type === "text" || type === "bool";
  const byName = new Map<string, Point[]>();
  for (const row of rows) {
    const label = row[across] ?? "null";
    const point = {
      label,
      x: isBars ? 0 : position(label, type),
      y: Number(row[up] ?? Number.NaN),
    };
    const name = isBars || split < 0 ? "" : (row[split] ?? "null");
    if (Number.isFinite(point.x) && Number.isFinite(point.y))
      (byName.get(name) ?? byName.set(name, []).get(name))?.push(point);
  }
  const series = [...byName.values()]
    .slice(0, MOST_LINES)
    .map((points) => (isBars ? points.slice(0, MOST_BARS) : points));
  const values = series.flat().map((point) => point.y);
  if (values.length === 0)
    return h("p", { class: "placeholder" }, "These columns have no values to draw.");
  const marks = ticks(
    Math.min(...values, isBars ? 0 : Infinity),
    Math.max(...values, isBars ? 0 : -Infinity),
  );
  const y = scale(marks[0] ?? 0, marks.at(-1) ?? 0, HEIGHT - BOTTOM, TOP);
  const text = (mark: number) =>
    mark.toLocaleString("en-US", {
      maximumSignificantDigits: 7,
      notation: Math.abs(mark) >= 1e6 ? "compact" : "standard",
    });
  return [
    svg(
      "svg",
      {
        class: "chart",
        viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
        role: "img",
        "aria-label": `${columns[up]?.name} by ${columns[across]?.name}`,
      },
      marks.map((mark) => [
        svg("line", { x1: LEFT, x2: WIDTH - RIGHT, y1: y(mark), y2: y(mark) }),
        svg("text", { x: LEFT - 8, y: y(mark) + 4, "text-anchor": "end" }, text(mark)),
      ]),
      isBars ? bars(series[0] ?? [], y) : lines(series, y),
    ),
    h(
      "div",
      { class: "legend" },
      byName.size > 1 &&
        [...byName.keys()]
          .slice(0, MOST_LINES)
          .map((name, i) => h("span", {}, h("b", { class: `series${i}` }, "● "), name)),
      byName.size > MOST_LINES &&
        h("span", { class: "faint" }, `The first ${MOST_LINES} of ${byName.size} lines`),
      isBars &&
        (byName.get("")?.length ?? 0) > MOST_BARS &&
        h("span", { class: "faint" }, `The first ${MOST_BARS} rows`),
    ),
  ];
}

export function chart(result: Rows): Child {
  const { columns } = result;
  const where = (fits: (type: string) => boolean) =>
    columns.flatMap(({ type }, i) => (fits(type) ? [i] : []));
  const numbers = where(isNumber);
  const texts = where((type) => type === "text");
  const moments = where((type) => ["date", "time", "timestamp", "instant"].includes(type));
  const hasYears = numbers.length > 1 && /year|month/i.test(columns[numbers[0] ?? 0]?.name ?? "");
  const across = moments[0] ?? (hasYears ? numbers[0] : texts[0]) ?? 0;
  const up = numbers.find((column) => column !== across);
  if (up === undefined || result.rows.length < 2) return null;
  const drawn = h("div");
  const chooser = (choices: number[], chosen: number) =>
    h(
      "select",
      { onchange: () => draw() },
      choices.map((value) =>
        h("option", { value, selected: value === chosen }, columns[value]?.name ?? "Nothing"),
      ),
    );
  const [x, y, lines] = [
    chooser(
      where(() => true),
      across,
    ),
    chooser(numbers, up),
    chooser([-1, ...texts], texts.find((column) => column !== across) ?? -1),
  ];
  const draw = () =>
    refill(drawn, picture(result, Number(x.value), Number(y.value), Number(lines.value)));
  draw();
  return [
    h(
      "div",
      { class: "bar" },
      h("h2", {}, "Chart"),
      h("label", {}, "Draw ", y),
      h("label", {}, "along ", x),
      h("label", {}, "a line for each ", lines),
    ),
    drawn,
  ];
}
