export default {
  files: ['test/**/*.test.js', '!test/masters/**'],
  // Tests change the umask and the environment, and send signals: each file needs a process.
  workerThreads: false,
  timeout: '2m',
};
