// Numbers, times and schedules, for people.

import type { Run, Schedule } from "./api";

export const WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

export function capital(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function number(value: number): string {
  return value.toLocaleString("en-US");
}

export function counted(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function size(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  return `${(bytes / 1024 ** power).toFixed(power && 1)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** On the clock of `timeZone`, else the browser's. */
export function moment(seconds: number, timeZone?: string): string {
  return new Date(seconds * 1000)
    .toLocaleString("en-GB", {
      weekday: "short",
      day: "numeric",
      month: "short",
      year: "numeric",
      hour: "2-digit",
      minute: "2-digit",
      timeZoneName: "short",
      timeZone,
    })
    .replace(",", "");
}

export function span(seconds: number): string {
  if (seconds < 1) return "under 1 s";
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  return seconds < 36 * 3600
    ? `${Math.round(seconds / 3600)} h`
    : `${Math.round(seconds / 86400)} days`;
}

export function fromNow(seconds: number): string {
  const ahead = seconds - Date.now() / 1000;
  if (Math.abs(ahead) < 60) return ahead > 1 ? "within a minute" : "just now";
  const length = span(Math.max(Math.abs(ahead), 90));
  return ahead > 0 ? `in ${length}` : `${length} ago`;
}

export function scheduleText({ at, days, every, zone }: Schedule): string {
  if (!at) return every ? `Every ${every}` : "By hand";
  const chosen = WEEKDAYS.filter((day) => days.includes(day));
  const names =
    chosen.join() === WEEKDAYS.slice(0, 5).join() ? "Weekdays" : chosen.map(capital).join(", ");
  return `${chosen.length % 7 === 0 ? "Daily" : names} at ${at}, ${zone}`;
}

export function starter(run: Run): string {
  if (run.by) return run.by;
  return run.attempt > 1 && run.state !== "skipped" ? `Retry ${run.attempt - 1}` : "Schedule";
}

/** A run's result in one line. */
export function outcome(run: Run): string {
  if (run.message || !run.summary)
    return run.message.split("\n").find((line) => /\p{L}/u.test(line)) ?? "";
  const leftOut = Object.values(run.summary.left_out).reduce((sum, rows) => sum + rows, 0);
  return (
    counted(run.summary.rows_written, "row") + (leftOut ? `, ${number(leftOut)} left out` : "")
  );
}
