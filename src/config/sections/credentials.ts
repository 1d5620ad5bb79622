export const credentialsKeys = {};
