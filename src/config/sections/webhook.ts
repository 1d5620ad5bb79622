export const webhookKeys = {};
