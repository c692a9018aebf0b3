#!/usr/bin/env node
// Runs the binary that this package carries for the platform.
"use strict";

const { spawn } = require("node:child_process");
const { existsSync, readdirSync } = require("node:fs");
const { constants } = require("node:os");
const { join } = require("node:path");

const windows = process.platform === "win32";
const platform = `${process.platform}-${process.arch}`;
const carried = join(__dirname, "bin");
const binary = join(carried, platform, windows ? "skillyard.exe" : "skillyard");
const signals = windows ? ["SIGINT", "SIGBREAK"] : ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];

function fail(message) {
  console.error(`error: ${message}\n\nhint: Build skillyard from its sources, with Rust`);
  process.exit(1);
}

if (!existsSync(binary)) {
  fail(`this package has no skillyard for ${platform}, only for ${readdirSync(carried).join(", ")}`);
}

// A Windows console tells the child itself, and `kill` there would end it with no clean-up.
const forward = (signal) => windows || child.kill(signal);
for (const signal of signals) process.on(signal, forward);

const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
child.on("error", ({ code }) => {
  // The file exists, so what is missing is its loader.
  fail(`cannot run ${binary}: ${code === "ENOENT" ? "it needs another C library" : code}`);
});
child.on("exit", (code, signal) => {
  process.exitCode = code ?? 128 + constants.signals[signal];
  // A shell ends a loop on Ctrl-C only if its child died of the signal.
  if (signals.includes(signal)) {
    process.off(signal, forward);
    process.kill(process.pid, signal);
  }
});
