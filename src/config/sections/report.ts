export const reportKeys = {};
