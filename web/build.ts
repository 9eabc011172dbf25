/** Bundles the web assets into the Python package, or into the folder given as the argument. */

import { glob, mkdir, readFile, rename, stat, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import * as esbuild from "esbuild";

const WEB = import.meta.dirname!;
const ASSETS = resolve(Deno.args[0] ?? join(WEB, "../src/nekohost/server/assets"));

/** Each app is a folder of web/ and of the assets; its HTML pages are copied beside its scripts. */
const APPS = {
  manager: { scripts: ["main.tsx", "stream-worker.ts"], pages: ["index.html"] },
  frame: {
    scripts: ["panel.tsx", "guide.ts", "card.ts", "fence.ts"],
    pages: ["panel.html", "guide.html", "card.html", "fence.html"],
  },
};

/** Replaces the file in one step, so that a running host never serves half of it. */
async function publish(path: string, contents: Uint8Array | string): Promise<void> {
  const draft = `${path}.${Deno.pid}.tmp`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(draft, contents);
  await rename(draft, path);
}

async function buildApp(name: string, app: { scripts: string[]; pages: string[] }): Promise<void> {
  const outdir = join(ASSETS, name);
  const { outputFiles } = await esbuild.build({
    absWorkingDir: WEB,
    entryPoints: app.scripts.map((script) => join(name, script)),
    outdir,
    bundle: true,
    format: "esm",
    minify: true,
    charset: "utf8",
    target: "es2023",
    jsx: "automatic",
    jsxImportSource: "preact",
    write: false,
  });
  for (const file of outputFiles) await publish(file.path, file.contents);
  for (const page of app.pages) {
    await publish(join(outdir, page), await readFile(join(WEB, name, page)));
  }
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

await Promise.all([
  ...Object.entries(APPS).map(([name, app]) => buildApp(name, app)),
  buildDeclarations(),
]).finally(esbuild.stop);
