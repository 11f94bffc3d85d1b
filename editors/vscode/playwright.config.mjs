import { defineConfig } from '@playwright/test';

// Every wait is for a condition, so the limits only matter on a slow machine or for a failure.
export default defineConfig({
  testDir: 'test',
  testMatch: process.env.AGENT_LSP_BENCH ? '*.bench.mjs' : '*.test.mjs',
  workers: 1,
  timeout: 300_000,
  expect: { timeout: 60_000 },
  maxFailures: 3,
  reporter: 'list',
});
