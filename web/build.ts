/** Bundles the web assets into the Python package, or into the folder given as the argument. */

import { glob, mkdir, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import * as esbuild from "esbuild";

const WEB = import.meta.dirname!;
const ASSETS = resolve(Deno.args[0] ?? join(WEB, "../src/nekohost/server/assets"));

/** A page that is already open may still ask for the chunks of the build that it came from. */
const KEEP_REPLACED_FILES_MS = 30 * 60 * 1000;

/** Each app is a folder of web/ and of the assets; its HTML pages are copied beside its scripts. */
const APPS = {
  manager: { scripts: ["main.tsx"], pages: ["index.html"] },
  frame: { scripts: ["panel.tsx", "guide.ts"], pages: ["panel.html", "guide.html"] },
};

/** Replaces the file in one step, so that a running host never serves half of it. */
async function publish(path: string, contents: Uint8Array | string): Promise<void> {
  const draft = `${path}.${Deno.pid}.tmp`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(draft, contents);
  await rename(draft, path);
}

async function removeReplacedFiles(folder: string): Promise<void> {
  for (const name of await readdir(folder)) {
    if (name.endsWith(".tmp")) continue;
    const path = join(folder, name);
    const age = Date.now() - (await stat(path)).mtimeMs;
    if (age > KEEP_REPLACED_FILES_MS) await rm(path, { force: true });
  }
}

async function buildApp(name: string, app: { scripts: string[]; pages: string[] }): Promise<void> {
  const outdir = join(ASSETS, name);
  const { outputFiles } = await esbuild.build({
    absWorkingDir: WEB,
    entryPoints: app.scripts.map((script) => join(name, script)),
    outdir,
    bundle: true,
    splitting: true,
    format: "esm",
    minify: true,
    charset: "utf8",
    target: "es2023",
    jsx: "automatic",
    jsxImportSource: "preact",
    loader: { ".svg": "dataurl" },
    write: false,
  });
  // Hashed chunks go first: an entry script must never name a chunk that is not there yet.
  const isChunk = (file: esbuild.OutputFile) => Number(/-[A-Z0-9]{8}\.\w+$/.test(file.path));
  for (const file of outputFiles.toSorted((a, b) => isChunk(b) - isChunk(a))) {
    await publish(file.path, file.contents);
  }
  for (const page of app.pages) {
    await publish(join(outdir, page), await readFile(join(WEB, name, page)));
  }
  await removeReplacedFiles(outdir);
}

/** This takes seconds, so it is skipped while the kit is unchanged. */
async function buildDeclarations(): Promise<void> {
  const target = join(ASSETS, "plugin-ui.d.ts");
  const built = await stat(target).then(({ mtimeMs }) => mtimeMs, () => 0);
  const sources = await Array.fromAsync(glob(["{kit,types}/**/*.ts*", "deno.lock"], { cwd: WEB }));
  const changes = await Promise.all(sources.map((source) => stat(join(WEB, source))));
  if (changes.every(({ mtimeMs }) => mtimeMs < built)) return;
  const { generateDeclarations } = await import("./types/generate.ts");
  await publish(target, generateDeclarations());
}

// One app's mistake does not keep the others from being built.
const builds = await Promise.allSettled([
  ...Object.entries(APPS).map(([name, app]) => buildApp(name, app)),
  buildDeclarations(),
]);
await esbuild.stop();
for (const build of builds) {
  if (build.status === "rejected") {
    console.error(String(build.reason));
    Deno.exitCode = 1;
  }
}
