export const tasksKeys = {};
