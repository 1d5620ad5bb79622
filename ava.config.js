import { availableParallelism } from 'node:os';

export default {
  files: ['test/**/*.test.js', '!test/masters/**'],
  // Tests change the umask and the environment, and send signals: each file needs a process.
  workerThreads: false,
  timeout: '2m',
  // Most tests wait for git, the disk or a daemon for part of their time.
  concurrency: availableParallelism() * 2,
  // It makes each start of Node read every root certificate, and the tests start hundreds.
  environmentVariables: { NODE_EXTRA_CA_CERTS: '' },
  // A test file ends before optimised code has paid for its compiling.
  nodeArguments: ['--no-opt'],
};
