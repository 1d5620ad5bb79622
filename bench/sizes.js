/** `pause` is the rest before each timing and `idle` the stretch over which idle CPU is counted, in milliseconds. */
export const full = {
  sizes: {
    standard: { branches: 100, files: 2000 },
    branches: { branches: 1000, files: 2000 },
    // Few branches, because each peer writes every file of each.
    wide: { branches: 5, files: 20_000 },
    puppet: { branches: 30, files: 50, modules: 40 },
    hotfix: { branches: 10, files: 2000, bigFile: 300 },
    checks: { files: 500 },
    hugeFile: 500,
    burst: { webhooks: 1000, atOnce: 50 },
    impact: { nodes: 20, files: 20 },
    nodes: { count: 10_000, atOnce: 10 },
    fleet: { nodes: [1, 3, 10], pushes: 11 },
  },
  repeats: { first: 3, warmUp: 2, often: 21, seldom: 7 },
  pause: 50,
  idle: 60_000,
};

/** Only enough to show that everything works. */
export const tiny = {
  sizes: {
    standard: { branches: 3, files: 60 },
    branches: { branches: 6, files: 60 },
    wide: { branches: 3, files: 120 },
    puppet: { branches: 3, files: 10, modules: 2 },
    hotfix: { branches: 2, files: 60, bigFile: 3 },
    checks: { files: 4 },
    hugeFile: 3,
    burst: { webhooks: 40, atOnce: 5 },
    impact: { nodes: 2, files: 2 },
    nodes: { count: 20, atOnce: 2 },
    fleet: { nodes: [2], pushes: 1 },
  },
  repeats: { first: 1, warmUp: 0, often: 1, seldom: 1 },
  pause: 0,
  idle: 500,
};
