// The server's calls. Times are seconds since 1970.

export interface Session {
  name: string;
  groups: string[];
  is_owner: boolean;
  may_create: boolean;
  folders?: string[];
  workspace?: string;
  all_groups?: string[];
  has_mpirun?: boolean;
  has_sbatch?: boolean;
}

export interface Schedule {
  at: string;
  days: string[];
  every: string;
  zone: string;
  retries: number;
  retry_after: string;
}

export interface Draft {
  name: string;
  options: Record<string, string[]>;
  schedule: Schedule;
  launcher: string;
  ranks: number;
  admins: string[];
  viewers: string[];
  revision?: string;
  copy_of?: string;
}

export interface Import extends Draft {
  fault: string;
  last: Run | null;
  next: number | null;
  is_running: boolean;
  may_change: boolean;
}

export interface Summary {
  rows_read: number;
  bytes_read: number;
  rows_written: number;
  inputs: string[];
  left_out: Record<string, number>;
  replaced: Record<string, number>;
  table_version: number;
}

export interface Run {
  number: number;
  state: "running" | "succeeded" | "failed" | "stopped" | "missed" | "skipped";
  by: string;
  attempt: number;
  day: string;
  started: number;
  ended: number;
  message: string;
  stop_asked: number;
  summary: Summary | null;
}

export interface RunDetails extends Run {
  ranks: {
    rank: number;
    host: string;
    phase: string;
    fraction: number;
    rows_read: number;
    peak_memory: number;
  }[];
  log: string;
  has_rejects: boolean;
  command?: string[];
}

export interface Column {
  name: string;
  type: string;
}

export interface Rows {
  columns: Column[];
  rows: (string | null)[][];
  is_cut_short: boolean;
  inputs?: string[];
}

export interface Problem {
  field: string;
  message: string;
  blocks: boolean;
  remedies: { option: string; value: string; label: string }[];
}

export interface Check {
  problems: Problem[];
  upcoming: number[];
  preview?: Rows;
}

export interface Table {
  name: string;
  quoted_name: string;
  path: string;
  imports: string[];
  versions: { version: number; import: string; run: number; ended: number; rows: number }[];
  fault?: string;
  facts?: {
    version: number;
    rows: number;
    bytes: number;
    key: string[];
    sort_by: string[];
    partition: string[];
    columns: Column[];
    partition_count: number;
    partitions: { name: string; rows: number; bytes: number; files: number }[];
  };
}

export class Refusal extends Error {
  constructor(
    message: string,
    readonly status: number,
    readonly problems: Problem[] = [],
  ) {
    super(message);
  }
}

// Not a cookie, which the browser would also send to other people's servers on this host.
export function setToken(token: string): void {
  sessionStorage.setItem("token", token);
}

export function hasToken(): boolean {
  return Boolean(sessionStorage.getItem("token"));
}

/** A refusal of the token also raises the window's event "signedout". */
export async function call<Result>(method: string, path: string, body?: object): Promise<Result> {
  const response = await fetch(`api/${path}`, {
    method,
    headers: {
      Authorization: `Bearer ${encodeURIComponent(sessionStorage.getItem("token") ?? "")}`,
      "Content-Type": "application/json",
    },
    body: method === "GET" ? null : JSON.stringify(body ?? {}),
  }).catch(() => {
    throw new Refusal("The server does not answer. It may have ended, or your tunnel may have.", 0);
  });
  const answer = await response.json().catch(() => ({}));
  if (response.status === 401) dispatchEvent(new Event("signedout"));
  if (!response.ok)
    throw new Refusal(answer.error ?? response.statusText, response.status, answer.problems ?? []);
  return answer;
}

export function importPath(name: string): string {
  return `imports/${encodeURIComponent(name)}`;
}
