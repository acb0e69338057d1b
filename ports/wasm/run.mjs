#!/usr/bin/env node
// usage: run.mjs MODULE [ARGUMENT...]
// Runs a WASI command with this process's environment and files, and exits with its status.
import { readFileSync } from 'node:fs';
import { start } from './host.mjs';

const args = process.argv.slice(2);
if (args.length === 0) {
    console.error('usage: run.mjs MODULE [ARGUMENT...]');
    process.exit(2);
}
process.exit(start(new WebAssembly.Module(readFileSync(args[0])), args, process.env));
