#!/usr/bin/env node
// usage: run.mjs SUITE
// Runs each test of a suite in an instance of its own, as Check would in a process. A test is
// skipped if it comes to something that WASI lacks (lacking.h), or if skipped.txt names it.
// A suite whose tests are all skipped is skipped too, and does not pass.
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { start } from '../host.mjs';

const LACKING = 77;
const path = process.argv[2];
const module = new WebAssembly.Module(fs.readFileSync(path));
const scratch = fs.mkdtempSync(`${tmpdir()}/arcrt-suite-`);
process.on('exit', () => fs.rmSync(scratch, { recursive: true }));

// The functions that support.c declares.
function imports(instance, system) {
    const leaving = Symbol('leaving');
    let stderr = 2;
    return {
        wasi_snapshot_preview1: {
            ...system,
            fd_write: (descriptor, ...rest) => system.fd_write(descriptor === 2 ? stderr : descriptor, ...rest),
        },
        suites: {
            send_stderr_to(descriptor) {
                stderr = descriptor;
            },
            leave_copy() {
                throw leaving;
            },
            run_in_copy(action, kept, size) {
                const { memory, __indirect_function_table: functions } = instance().exports;
                const before = new Uint8Array(memory.buffer).slice();
                try {
                    functions.get(action)();
                } catch (error) {
                    if (error !== leaving)
                        throw error;
                }
                const after = new Uint8Array(memory.buffer);
                before.set(after.subarray(kept, kept + size), kept);
                after.set(before);
            },
        },
    };
}

// Returns the exit status and all that was printed.
function run(variables) {
    const log = fs.openSync(`${scratch}/log`, 'w');
    const env = { ...process.env, ...variables, SUITE_SCRATCH: scratch };
    const status = start(module, [path], env, { stdout: log, stderr: log, imports });
    fs.closeSync(log);
    return [status, fs.readFileSync(`${scratch}/log`, 'utf8')];
}

const skipped = new Map();
let reason = '';
for (const line of fs.readFileSync(new URL('skipped.txt', import.meta.url), 'utf8').split('\n')) {
    if (line.startsWith(' '))
        skipped.set(line.trim(), reason);
    else
        reason = line;
}

const [listed, names] = run({ CK_LIST: '1' });
const tests = names.split('\n').filter(name => name);
let failed = listed !== 0 || tests.length === 0;
let passed = 0;
for (const name of tests) {
    const [status, output] = skipped.has(name) ? [LACKING, skipped.get(name)] : run({ CK_RUN_TEST: name });
    if (status === 0) {
        console.log(`passed ${name}`);
        passed++;
    } else if (status === LACKING) {
        console.log(`skipped ${name}: ${output.trim().split('\n').pop()}`);
    } else {
        console.log(`FAILED ${name}, with status ${status}:\n${output}`);
        failed = true;
    }
}
process.exit(failed ? 1 : passed ? 0 : LACKING);
