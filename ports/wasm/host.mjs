// Starts a module under Node's WASI. This works with Node 18 and later.
import * as fs from 'node:fs';
import { createRequire } from 'node:module';
import { setFlagsFromString } from 'node:v8';

// Node aborts if it collects garbage inside one of WASI's fast calls.
setFlagsFromString('--no-turbo-fast-api-calls');

// Loading node:wasi would warn, on the module's own stderr, that it is experimental.
process.removeAllListeners('warning');
const { WASI } = createRequire(import.meta.url)('node:wasi');

// What a shell shows for a program that has aborted.
export const TRAPPED = 134;

// A module starts in its root directory. So that is the working directory, with the machine's
// top-level directories laid over it, and both relative and absolute paths work.
const preopens = { '/': '.' };
for (const entry of fs.readdirSync('/', { withFileTypes: true })) {
    try {
        if (entry.isDirectory()) {
            fs.accessSync(`/${entry.name}`, fs.constants.R_OK);
            preopens[`/${entry.name}`] = `/${entry.name}`;
        }
    } catch {
        // This user may not read it.
    }
}

// Runs the module to its end, and returns its exit status.
// `imports` is given a function that returns the instance, and WASI's functions. It returns more
// imports, or replacements.
export function start(module, args, env, { stdout = 1, stderr = 2, imports = () => ({}) } = {}) {
    const wasi = new WASI({ version: 'preview1', returnOnExit: true, args, env, preopens, stdout, stderr });
    const instance = new WebAssembly.Instance(module, {
        wasi_snapshot_preview1: wasi.wasiImport,
        ...imports(() => instance, wasi.wasiImport),
    });
    try {
        return wasi.start(instance) ?? 0;
    } catch (error) {
        if (!(error instanceof WebAssembly.RuntimeError || error instanceof RangeError))
            throw error;
        fs.writeSync(stderr, `${error.stack}\n`);
        return TRAPPED;
    }
}
