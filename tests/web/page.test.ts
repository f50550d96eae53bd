// A new user's first night, and then a viewer's morning. Each test goes on from the one before.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { after, before, test } from "node:test";
import { type Browser, chromium, type Page } from "playwright-core";

const { LINK = "", WORKSPACE = "", QUERN = "", QUERN_SCREENSHOTS } = process.env;
const ORIGIN = new URL(LINK).origin;
const MARKUP = "<img src=x onerror=alert(1)>";
const ZONE = "America/New_York";
const surprises: string[] = [];
let browser: Browser;
let page: Page;

function quern(...words: string[]): string {
  return execFileSync(QUERN, words, {
    cwd: WORKSPACE,
    encoding: "utf8",
    stdio: ["ignore", "pipe", "ignore"],
  });
}

function deliver(day: string, rows: string[]): void {
  mkdirSync(`${WORKSPACE}/data/in`, { recursive: true });
  writeFileSync(
    `${WORKSPACE}/data/in/eod_${day.replaceAll("-", "")}.csv`,
    ["Ticker;Date;Last;Note", ...rows, ""].join("\n"),
  );
}

async function open(link: string): Promise<Page> {
  const own = await browser.newPage({ timezoneId: ZONE, viewport: { width: 1280, height: 800 } });
  own.on("pageerror", (error) => surprises.push(error.message));
  own.on("dialog", (dialog) => surprises.push(dialog.message()));
  own.on("request", (request) => request.url().startsWith(ORIGIN) || surprises.push(request.url()));
  await own.goto(link);
  return own;
}

async function picture(name: string): Promise<void> {
  if (QUERN_SCREENSHOTS)
    await page.screenshot({ path: `${QUERN_SCREENSHOTS}/${name}.png`, fullPage: true });
}

const field = (label: string) => page.getByLabel(label, { exact: true });
const click = (role: "button" | "link", name: string | RegExp) =>
  page.getByRole(role, { name, exact: true }).first().click();
const sees = (text: string | RegExp) => page.getByText(text).first().waitFor();

before(async () => {
  const executablePath = execFileSync(
    "sh",
    ["-c", "command -v chromium || command -v chromium-browser"],
    { encoding: "utf8" },
  ).trim();
  browser = await chromium.launch({ executablePath });
  page = await open(LINK);
});

after(() => browser.close());

const today = new Date().toLocaleDateString("en-CA", { timeZone: ZONE });
const history = Array.from({ length: 40 }, (_, i) => {
  const day = new Date(Date.UTC(2023, 11, 10 + Math.floor(i / 2))).toISOString().slice(0, 10);
  return `${i % 2 ? "KO" : "PG"};${day};${60 + (i % 2) * 9 + ((i * 7) % 11)}.5;${i ? "" : MARKUP}`;
});

test("an empty workspace says what to do, and hides the token", async () => {
  await sees("No imports yet");
  assert.equal(new URL(page.url()).search, "");
  await picture("empty");
  await click("link", "Tables");
  await sees("No tables yet");
  await click("link", "Imports");
});

test("a nightly import is set up, and its mistakes show before saving", async () => {
  deliver(today, history);
  deliver("2024-01-02", history);
  await click("link", "New import");
  await click("button", "Save");
  await page.locator("#field-name[aria-invalid=true]:focus").waitFor();
  await page.keyboard.type("prices");
  await page.keyboard.press("Tab");
  await page.keyboard.type("/etc/passwd");
  await page.locator("#problem-inputs").getByText("not in the folders").waitFor();
  await field("Source").fill("data/in/eod_{file_day:yyyyMMdd}.csv");
  await page.getByRole("cell", { name: MARKUP }).waitFor();
  assert.equal(await field("Store file_day").isChecked(), false);
  for (const [from, to] of [
    ["Ticker", "symbol"],
    ["Date", "date"],
    ["Last", "close"],
  ] as const) {
    await field(`Name of ${from}`).fill(to);
    await page.keyboard.press("Tab");
  }
  await field("Type of Last").selectOption("float64");
  await field("The date in the name is").selectOption("The day before");
  await field("Source").fill("");
  await field("Source").fill("data/in/eod_{file_day:yyyyMMdd}.csv");
  assert.equal(await field("The date in the name is").inputValue(), "today() - 1");
  await field("The date in the name is").selectOption("The day of the run");
  await field("Constants").fill("file_day=today()\nfeed='eod'");
  assert.match(await field("Columns").inputValue(), /"Last" as "close".*"feed"$/);
  await field("Constants").fill("file_day=today()");
  await field("Table").fill("data/tables/prices");
  await field("Mode").selectOption("upsert");
  await field("Key").fill("symbol, dat");
  await field("Partition").fill("value:year(date)");
  await field("Runs").selectOption("daily");
  await field("Sun").uncheck();
  await field("Sat").uncheck();
  await field("Viewer groups").fill("quants");
  await page.locator("#problem-key").getByText('did you mean "date"').waitFor();
  await picture("editor");
  await click("link", "Cancel");
  await click("button", "Cancel");
  await field("Key").fill("symbol, date");
  await page.keyboard.press("Enter");
  await sees(`Weekdays at 02:30, ${ZONE}`);
  assert.match(readFileSync(`${WORKSPACE}/imports/prices.toml`, "utf8"), /Last=float64/);
});

test("it fails on a bad file, is mended, and sets the row aside", async () => {
  deliver(today, [...history, "KO;2024-01-02;oops;", "PG;2024-01-02;70.25;"]);
  await click("button", "Run now");
  await page
    .getByRole("alert")
    .getByText(/csv:42: .*"oops"/)
    .waitFor();
  await picture("failed");
  await click("link", "Edit");
  await field("Bad rows").selectOption("Set aside");
  await click("button", "Save");
  await click("button", "Run now");
  await sees("41 rows");
  await page
    .getByRole("region", { name: "Rejected rows" })
    .getByText("KO;2024-01-02;oops;")
    .waitFor();
  await picture("succeeded");
  await click("link", "prices");
  await sees("41 rows, 1 left out");
  await picture("runs");
  await field("Day").fill("2024-01-02");
  await click("button", "Run for this day");
  await sees("40 rows");
  await click("link", "prices");
});

test("a copy runs on a slow source, shows its progress, and is stopped and deleted", async () => {
  quern("generate", "prices", "--symbols=400", "-o", "data/one.csv");
  execFileSync(
    "sh",
    ["-c", "mkdir data/many && for i in $(seq 400); do ln data/one.csv data/many/$i.csv; done"],
    { cwd: WORKSPACE },
  );
  await click("link", "Copy");
  await field("Source").fill("data/many");
  await field("Table").fill("data/tables/many");
  for (const label of ["Columns", "Types", "Key"]) await field(label).fill("");
  await field("Mode").selectOption("append");
  await field("Threads").fill("1");
  await field("Memory").fill("256M");
  await click("button", "Save");
  await click("button", "Run now");
  await page.getByRole("progressbar", { name: "Rank 0" }).waitFor();
  await picture("running");
  await click("button", "Stop");
  await sees("Stopped");
  await click("link", "Imports");
  await sees("prices-copy");
  await picture("imports");
  await page
    .getByRole("row", { name: /prices-copy/ })
    .getByRole("button", { name: "Delete" })
    .click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await page.getByText("prices-copy").first().waitFor({ state: "detached" });
});

test("the table is queried and drawn", async () => {
  await click("link", "Tables");
  await field("SQL").fill("select clos from prices");
  await click("button", "Run query");
  await page.getByRole("alert").getByText('did you mean "close"').waitFor();
  await field("SQL").fill(
    `select date, symbol, close, '${MARKUP}' as "${MARKUP}" from prices order by date`,
  );
  await page.keyboard.press("Control+Enter");
  await page.getByRole("cell", { name: "70.25" }).waitFor();
  assert.equal(await page.locator("svg polyline").count(), 2);
  await picture("tables");
  await field("SQL").fill("select symbol, count(*) as days from prices group by symbol");
  await page.keyboard.press("Control+Enter");
  await page.getByRole("img", { name: "days by symbol" }).waitFor();
  assert.equal(await page.locator("svg rect").count(), 2);
  assert.equal(await page.locator("img").count(), 0);
});

test("a viewer signs in, can change nothing, and loses the token", async () => {
  page = await open(ORIGIN);
  await picture("sign-in");
  await field("Token").fill(quern("token", "add", ".", "ana", "--groups=quants"));
  await page.keyboard.press("Enter");
  await click("link", "prices");
  await sees("41 rows");
  assert.deepEqual(await page.getByRole("button").allTextContents(), ["Sign out"]);
  await page.reload();
  await click("link", "Settings");
  assert.equal(await field("Source").isDisabled(), true);
  await click("link", "Imports");
  quern("token", "remove", ".", "ana");
  await sees("That token is not valid");
});

test("another site can neither frame it nor call it", async () => {
  const other = createServer((_, response) =>
    response.setHeader("Content-Type", "text/html").end(`<iframe src="${LINK}"></iframe>`),
  );
  await new Promise((resolve) => other.listen(0, "127.0.0.1", () => resolve(null)));
  const theirs = await browser.newPage();
  await theirs.goto(`http://127.0.0.1:${(other.address() as AddressInfo).port}`);
  const headers = { Authorization: `Bearer ${new URL(LINK).searchParams.get("token")}` };
  const answer = await theirs.evaluate(
    ([url, headers]) =>
      fetch(url, { headers }).then(
        () => "read",
        () => "refused",
      ),
    [`${ORIGIN}/api/imports`, headers] as const,
  );
  const framed = theirs.frames()[1]?.url();
  await theirs.close();
  other.close();
  assert.deepEqual([answer, framed], ["refused", "chrome-error://chromewebdata/"]);
  assert.deepEqual(surprises, []);
});
