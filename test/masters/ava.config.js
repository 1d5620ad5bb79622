export default {
  files: ['test/masters/**/*.test.js'],
  workerThreads: false,
  timeout: '8m',
  concurrency: 2,
};
