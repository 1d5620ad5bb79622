export const daemonKeys = {};
